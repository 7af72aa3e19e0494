"""External agents as provers: any command, and presets for well-known ones."""

from blocks.provers.external.agents.command import CommandProver

__all__ = ["CommandProver"]
