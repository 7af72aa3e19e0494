"""Explores a theory without a model: finds the laws that are worth stating, best first."""
