"""The DuckDB warehouse that follows a store."""
