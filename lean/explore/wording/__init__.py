"""Names and docstrings for laws."""
