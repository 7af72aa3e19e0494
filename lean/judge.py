"""The judge: the only thing that says "proved"."""

from __future__ import annotations

from collections.abc import Mapping

from lean.challenge import Challenge
from lean.project import Project
from lean.verdict import Verdict


class Judge:
    """An async context manager. Several rulings may be under way at once."""

    def __init__(self, project: Project) -> None:
        self.project = project

    async def __aenter__(self) -> Judge:
        return self

    async def __aexit__(self, *_: object) -> None:
        pass

    def expect(self, challenge: Challenge) -> None:
        """Get ready in the background for a ruling on this challenge."""

    async def rule(
        self,
        challenge: Challenge,
        solution: str,
        modules: Mapping[str, str] | None = None,
        *,
        disproof: bool = False,
        timeout: float = 1800,
    ) -> Verdict:
        """Rule on `solution`, which may import its own `modules` (sources by module name).

        With `disproof`, a solution that does not prove the challenge may refute one of its
        theorems instead. A challenge that does not compile raises `BadInput`, and a failure of
        the judge itself raises `Fault`: neither is a verdict.
        """
        raise NotImplementedError
