"""Lean text as Lean reads it: outlines, statements, targets and challenges."""
