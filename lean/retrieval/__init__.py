"""Finds declarations in all that a project can import."""
