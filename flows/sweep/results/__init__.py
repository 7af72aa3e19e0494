"""What a sweep tells: its progress, its tables and its summary."""
