import sys

from memw_nb.cli import main

sys.exit(main())
