"""Made-up programs to train on. Their words are random, so there is nothing in them to learn by heart."""
