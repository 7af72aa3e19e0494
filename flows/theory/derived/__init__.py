"""`Derived.lean`: writing it, adopting edits, judging it again, sections and compression."""
