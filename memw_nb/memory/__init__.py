"""The store, its FAISS index, and recall."""
