"""Tells whether a guess is true, new and worth stating."""
