"""The store, in a folder or on S3, and the records and transcripts that stream into it."""
