"""Actions, steps and sessions, and their files."""
