"""Tells the terminal and the Prefect UI how a construction is going."""

import contextlib
import sys
import time

from prefect.exceptions import MissingContextError
from prefect.logging import get_run_logger

from flows.theory.model import events as e
from flows.theory.model.policy import short
from flows.theory.model.state import State


def _line(text: str, width: int = 160) -> str:
    """Models' text reaches the terminal as one line without control characters."""
    line = "".join(filter(str.isprintable, " ".join(text.split())))
    return line if len(line) <= width else line[: width - 1] + "…"


class Progress:
    def __init__(self) -> None:
        self.started = time.monotonic()

    def tell(self, text: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
        with contextlib.suppress(MissingContextError):
            get_run_logger().info("%s", text)
        print(f"{minutes:3}:{seconds:02}  {_line(text, 1000)}", file=sys.stderr, flush=True)

    def report(self, event: e.Event, after: State) -> None:
        if text := _describe(event, after):
            self.tell(_line(text))


def _describe(event: e.Event, after: State) -> str | None:
    match event:
        case e.Proved() | e.Salvaged():
            theorem = event.passage.theorems[-1]
            label = "main theorem" if theorem.is_main else "theorem"
            return f"{label} {after.theorem_count}: {short(theorem.name)} : {theorem.statement}"
        case e.Refuted():
            conjecture = after.problems[event.problem_id].conjecture
            return f"refuted {conjecture.name} : {conjecture.statement}"
        case e.Failed(turn="full"):
            problem = after.problems[event.problem_id]
            label = "dropped" if problem.status == "dropped" else "no proof yet of"
            return f"{label} {problem.conjecture.name} : {problem.conjecture.statement}"
        case e.Proposed(origin="seed" | "expansion" | "user") if event.admitted:
            return f"new open problems: {len(event.admitted)}"
        case e.SessionOpened():
            name = event.candidate.conjecture.name if event.candidate else "no candidate"
            return f"main-theorem session {after.sessions}: {name}"
        case e.Adopted():
            return f"adopted your Derived.lean, with {after.theorem_count} theorems"
        case e.Compressed(gain=e.Gain() as gain):
            old, new = gain.proof_size
            return f"compressed: {gain.shortened} proofs shortened, {old} to {new} characters"
        case _:
            return None
