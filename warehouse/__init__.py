"""The store, its records, and the DuckDB warehouse built from them. No Prefect here."""
