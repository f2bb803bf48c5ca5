"""Readers of screenshots and of other tools' recordings. docs/formats.md describes them."""
