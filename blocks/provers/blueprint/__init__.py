"""The blueprint prover: a coordinator keeps a graph of lemmas, which are proved in parallel."""

from blocks.provers.blueprint.prover import BlueprintProver

__all__ = ["BlueprintProver"]
