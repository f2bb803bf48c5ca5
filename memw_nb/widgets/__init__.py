"""Notebook views. Whatever a button does is a public call."""
