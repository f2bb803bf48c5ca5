"""The language of routines: its text, its one interpreter, and the search that learns it from demonstrations."""
