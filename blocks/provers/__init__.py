"""Provers: each works on a challenge in a workspace, and the judge rules on what it left."""
