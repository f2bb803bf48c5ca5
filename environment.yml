# conda-forge gives a CPU build of torch, a tenth the size of PyPI's on Linux.
# Everything else, faiss-cpu included, comes from pyproject.toml: conda-forge's faiss
# can solve with an MKL that it cannot load.
name: memw_nb
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pip
  - tk
  - pytorch-cpu
  - torchvision=*=cpu*
  - pip:
      - -e .[a11y,lessons]
