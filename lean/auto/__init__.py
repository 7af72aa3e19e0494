"""Model-free reasoning: signatures, terms, completion and finite models."""
