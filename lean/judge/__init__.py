"""The judge: the only thing that says "proved"."""
