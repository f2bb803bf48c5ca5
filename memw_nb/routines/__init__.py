"""Demonstrations become a routine, and an interpreter says what it asks for on a screen. No desktop is touched."""
