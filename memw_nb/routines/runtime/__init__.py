"""The interpreter, and the operators by which it searches, sets, reads and proves."""
