"""`lean.prover.prove` under its former name."""

from lean.prover.goal import Selection
from lean.prover.prove import Effort, Finding, prove

__all__ = ["Effort", "Finding", "Selection", "prove"]
