"""Searches on first-order copies of goals: completion, chaining and finite models."""
