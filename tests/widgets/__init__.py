"""A package, so that JupyterLab and its browser are closed after its last test."""
