"""Theorists: each proposes conjectures, priorities and main theorems, and decides nothing."""
