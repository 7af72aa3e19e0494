"""What the loop calls: asking the theorist, and attempting a problem."""
