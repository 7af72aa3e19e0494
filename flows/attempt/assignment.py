"""What an attempt is to do, and what it has to work with."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from blocks.meter import Meter
from blocks.provers.prover import Prover
from lean.judge.clock import DEFAULT_TIMEOUT
from lean.syntax.challenge import Challenge
from lean.workbench import Workbench
from warehouse.store.recorder import Recorder


@dataclass(frozen=True)
class RunContext:
    """Where a run's attempts work, record and spend."""

    lean: Workbench
    recorder: Recorder
    meter: Meter
    #: When the run stops, on the clock of `time.monotonic`.
    ends: float = math.inf


@dataclass(frozen=True)
class Assignment:
    #: The store folder that names this piece of work. Given the same one again, an attempt
    #: returns the result that it had, or goes on from where it was interrupted.
    key: str
    problem: str
    challenge: Challenge
    prover_name: str
    prover: Prover
    timeout: float
    trial: int = 1
    max_rounds: int | None = None
    max_cost: float | None = None
    plan: str = ""
    avoid: tuple[str, ...] = ()
    effort: Literal["quick", "normal", "high"] | None = None
    prompts: Path | None = None
    #: See `Job.memory`; by default a folder under `key`.
    memory: str | None = None
    #: What the workspace starts as, if not as the challenge.
    draft: str = ""
    judge_timeout: float = DEFAULT_TIMEOUT
    #: Whether a solution that may have run code of its own can be accepted.
    metaprograms: bool = True
    #: Further kernels that must accept a solution: a command by name.
    kernels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    #: Says whether the work is no longer wanted. The attempt then ends as if its time were up.
    called_off: Callable[[], bool] = lambda: False
