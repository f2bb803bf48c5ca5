"""Rows of values for a task: reading and checking them, logging how far they have got, and writing the results."""
