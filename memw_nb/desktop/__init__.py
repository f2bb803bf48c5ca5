"""Desktops to see and act on, and the recorder."""
