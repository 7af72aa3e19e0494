"""Makes a sweep's attempts, in this process or on a work pool."""
