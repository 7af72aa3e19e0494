"""A challenge as the judge's processes need it: which of them serve it, and what they are asked."""

from __future__ import annotations

import json
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from lean.challenge import DISPROOF, Challenge, digest
from lean.judging.process import CHECKER, ELABORATOR, Process
from lean.judging.sources import Sources
from lean.project import Project
from lean.source import header, imports, module_path


class Recipe(NamedTuple):
    """How to start a process, and what it has in common with those that can stand in for it."""

    key: Hashable
    start: Callable[[], Process]


@dataclass(frozen=True)
class Case:
    project: Project
    challenge: Challenge
    sources: Sources

    @classmethod
    def of(
        cls, project: Project, challenge: Challenge, modules: Mapping[str, str] | None = None
    ) -> Case:
        return cls(project, challenge, Sources.of(challenge.module, challenge.source, modules))

    @property
    def digest(self) -> str:
        """A hash of all that a solution is held to, apart from the library."""
        challenge = self.challenge
        named = [challenge.theorems, challenge.definitions, challenge.axioms, challenge.module]
        return digest(json.dumps([self.sources.digest, self.after, *named]))

    @property
    def after(self) -> str | None:
        return self.challenge.prelude.key if self.challenge.prelude else None

    def elaborator(self, role: str, sources: Sources) -> Recipe:
        if prelude := self.challenge.prelude:
            # Whatever continues a prelude is screened, so one process can serve all of it.
            role, sources = "prelude", Sources.of(prelude.module, prelude.header)
        words = " ".join(header(sources.text))
        load = {
            "module": sources.module,
            "file": str(module_path(sources.module)),
            "modules": [[name, [str(module_path(name)), text]] for name, text in sources.own],
            "settings": self.project.settings,
            "flags": self.project.flags,
        }
        key = (role, sources.module, words, sources.own)
        return Recipe(key, lambda: Process(self.project, ELABORATOR, load, words))

    def checker(self, solution: Sources) -> Recipe:
        offered, asked = solution.library, self.sources.library
        if prelude := self.challenge.prelude:
            offered = asked = tuple(imports(prelude.header))
        dynlibs = self.project.settings["dynlibs"]
        load = {"solution": offered, "challenge": asked, "dynlibs": dynlibs}
        return Recipe(("checker", offered, asked), lambda: Process(self.project, CHECKER, load))

    def elaboration(
        self, sources: Sources, *, whole: bool = False, disproof: bool = False
    ) -> dict[str, object]:
        challenge = self.challenge
        disproofs = [f"{name}.{DISPROOF}" for name in challenge.theorems if disproof]
        return {
            "op": "elaborate",
            "file": str(module_path(sources.module)),
            "after": self.after,
            "roots": [*challenge.theorems, *challenge.definitions, *challenge.axioms, *disproofs],
            "plain": whole or challenge.prelude is not None,
            "contained": whole and challenge.prelude is not None,
            "whole": whole,
        }

    def check(self, *, whole: bool, disproof: bool) -> dict[str, object]:
        return {
            "after": self.after,
            "theorems": self.challenge.theorems,
            "definitions": self.challenge.definitions,
            "axioms": self.challenge.axioms,
            "whole": whole,
            "disproof": disproof,
        }
