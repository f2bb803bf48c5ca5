"""Abstract states and the graph between them."""
