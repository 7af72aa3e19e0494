"""A theory as values: its events, its state and the policy. All of it is pure."""
