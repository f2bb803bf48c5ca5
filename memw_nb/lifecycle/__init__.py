"""A memory's life: repeats merge into rules, the useless is archived, and the doubtful is pointed out."""
