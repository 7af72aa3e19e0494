"""External agents as provers: any command, and presets for well-known ones."""

from blocks.provers.harness.command import CommandProver

__all__ = ["CommandProver"]
