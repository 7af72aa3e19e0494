"""A challenge with a solution: which processes serve it, and what they are asked."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from lean.judge.process import Process
from lean.judge.sources import Module, Sources
from lean.runtime.programs import CHECKER, ELABORATOR
from lean.runtime.project import Project
from lean.syntax.challenge import DISPROOF, Challenge, digest
from lean.syntax.source import header, imports


class Launch(NamedTuple):
    """How to start a process, and what it has in common with those that can stand in for it."""

    key: Hashable
    start: Callable[[], Process]


@dataclass(frozen=True)
class Case:
    project: Project
    challenge: Challenge
    asked: Sources
    offered: Sources
    disproof: bool = False
    #: The solution must consist of plain declarations, and all of them are judged.
    whole: bool = False
    #: A solution that continues a prelude may not change how later text reads.
    contained: bool = True
    #: Whoever wrote this challenge has no say in others, so it shares no elaborator with them.
    isolated: bool = False

    @classmethod
    def of(
        cls,
        project: Project,
        challenge: Challenge,
        solution: str,
        modules: Mapping[str, str] | None = None,
        *,
        disproof: bool = False,
        whole: bool = False,
    ) -> Case:
        whole = whole or challenge.prelude is not None
        asked = Sources.of(challenge.module, challenge.source)
        # A plain file has no modules of its own: they would not be screened.
        offered = Sources.of(challenge.solution_module, solution, None if whole else modules)
        return cls(project, challenge, asked, offered, disproof, whole)

    @cached_property
    def digest(self) -> str:
        """A hash of all that a solution is held to, apart from the library."""
        challenge = self.challenge
        named = [challenge.theorems, challenge.definitions, challenge.axioms, challenge.module]
        named += ["blanks"] * challenge.has_blanks + list(challenge.assumed)
        options = [module.options for module in self.asked.modules]
        return digest(json.dumps([self.asked.digest, self.after, options, *named]))

    @property
    def after(self) -> str | None:
        return self.challenge.prelude.key if self.challenge.prelude else None

    def project_of(self, module: Module) -> Project:
        if module.options is None:
            return self.project
        return replace(self.project, options=dict(module.options))

    @property
    def challenge_elaborator(self) -> Launch:
        return self._elaborator("challenge", self.asked)

    @property
    def solution_elaborator(self) -> Launch:
        return self._elaborator(self.digest if self.in_turn else "solution", self.offered)

    @property
    def in_turn(self) -> bool:
        """The challenge's elaborator, having handed over its data, can go on to the solution."""
        asked, offered = self.asked, self.offered
        alike = header(asked.main.text) == header(offered.main.text)
        alike = alike and asked.main.options == offered.main.options
        return self.isolated and alike and not asked.own and not offered.own

    def _elaborator(self, role: str, sources: Sources) -> Launch:
        if prelude := self.challenge.prelude:
            # Whatever continues a prelude is screened, so one process can serve all of it.
            role, sources = "prelude", Sources.of(prelude.module, prelude.header)
        main = sources.main
        words = " ".join(header(main.text))
        own = [
            {
                "name": module.name,
                "path": str(module.path),
                "source": module.text,
                "flags": self.project_of(module).flags,
            }
            for module in sources.own
        ]
        load = {
            "module": main.name,
            "file": str(main.path),
            "modules": own,
            "library": sources.library,
            "settings": self.project_of(main).settings,
        }
        key = (role, main.name, main.options, words, sources.own)
        return Launch(key, lambda: Process(self.project, ELABORATOR, load, words))

    @property
    def checker(self) -> Launch:
        offered, asked = self.offered.library, self.asked.library
        if prelude := self.challenge.prelude:
            offered = asked = tuple(imports(prelude.header))
        dynlibs = self.project.settings["dynlibs"]
        load = {"solution": offered, "challenge": asked, "dynlibs": dynlibs}
        return Launch(("checker", offered, asked), lambda: Process(self.project, CHECKER, load))

    @property
    def challenge_request(self) -> dict[str, object]:
        challenge = self.challenge
        return {
            "op": "elaborate",
            "file": "Challenge.lean",
            "after": self.after,
            "roots": [*self._roots, *challenge.assumed],
            "required": self._roots,
            "plain": challenge.prelude is not None,
            "blanks": challenge.has_blanks,
            "unfolded": [],
            "contained": False,
            "whole": False,
        }

    @property
    def solution_request(self) -> dict[str, object]:
        disproofs = [f"{name}.{DISPROOF}" for name in self.challenge.theorems if self.disproof]
        renamed = {"module": self.offered.main.name} if self.in_turn else {}
        return self.challenge_request | {
            **renamed,
            "file": str(self.offered.main.path),
            "roots": [*self._roots, *disproofs],
            "required": [],
            "blanks": False,
            "unfolded": self.challenge.definitions if self.challenge.has_blanks else [],
            "plain": self.whole,
            "watched": not self.whole,
            "contained": self.contained and self.challenge.prelude is not None,
            "whole": self.whole,
        }

    @property
    def check_request(self) -> dict[str, object]:
        return {
            "after": self.after,
            "theorems": self.challenge.theorems,
            "definitions": self.challenge.definitions,
            "axioms": self.challenge.axioms,
            "assumed": self.challenge.assumed,
            "blanks": self.challenge.has_blanks,
            "whole": self.whole,
            "disproof": self.disproof,
        }

    @property
    def _roots(self) -> list[str]:
        return [*self.challenge.targets, *self.challenge.axioms]
