"""The generators of conjectures about operations and their axioms."""
