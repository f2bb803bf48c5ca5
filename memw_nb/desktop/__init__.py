"""Desktops to see and act on."""
