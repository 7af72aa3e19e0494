"""Theory construction."""
