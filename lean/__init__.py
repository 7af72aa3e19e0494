"""Everything that speaks Lean. Nothing here imports Prefect."""
