"""Talking to a model: prices, metered calls, structured answers and the proving agent."""
