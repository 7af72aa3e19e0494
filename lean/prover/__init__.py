"""Proves and refutes without a model."""
