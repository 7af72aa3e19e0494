"""Markdown prompts and their loader."""
