"""What a user configures: provers, theorists, the store, the Lean project and spending."""
