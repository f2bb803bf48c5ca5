"""From pixels and trees to memory tokens, embeddings and matches."""
