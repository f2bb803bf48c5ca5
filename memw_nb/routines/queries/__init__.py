"""Questions to one screen: what a target names, what a control holds, and whether a check holds."""
