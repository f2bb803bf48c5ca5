"""The step loop and its policies."""
