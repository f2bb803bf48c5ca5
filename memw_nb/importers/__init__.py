"""Readers of screenshots and of other tools' recordings. docs/importing.md describes them."""
