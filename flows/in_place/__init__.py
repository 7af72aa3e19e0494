"""`prove --in-place`: fills the sorries of files or of a project."""
