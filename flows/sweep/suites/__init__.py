"""Reads a suite, and turns its problems into challenges."""
