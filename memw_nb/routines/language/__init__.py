"""The language of routines: its parts, its parser and printer, and the forms of its values."""
