"""Pages for people: the report, and one attempt's transcript."""
