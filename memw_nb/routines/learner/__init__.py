"""From demonstrations to a routine, by a search in the language."""
