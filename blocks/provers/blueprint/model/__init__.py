"""A blueprint as values: its graph, its revisions and its text. All of it is pure."""
