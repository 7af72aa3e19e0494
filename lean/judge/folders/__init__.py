"""Judges folders that hold comparator's `config.json`."""
