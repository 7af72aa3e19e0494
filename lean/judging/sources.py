"""A Lean file with the modules of its own that it imports, told apart from the library."""

from __future__ import annotations

import graphlib
import json
from collections.abc import Mapping
from dataclasses import dataclass

from lean.challenge import digest
from lean.source import MAX_SOURCE_BYTES, header, imports, module_path

MAX_TOTAL_BYTES = 4 * MAX_SOURCE_BYTES


@dataclass(frozen=True)
class Sources:
    module: str
    text: str
    #: Name and text of the own modules that it reaches; imports first, unless they form a cycle.
    own: tuple[tuple[str, str], ...]
    #: What they all import from the library.
    library: tuple[str, ...]

    @classmethod
    def of(cls, module: str, text: str, modules: Mapping[str, str] | None = None) -> Sources:
        # By path, since `A.B` and `«A».B` are one module.
        names = {module_path(name): name for name in modules or {}}
        graph: dict[str, list[str]] = {}
        library: dict[str, None] = {}

        def own_imports(source: str) -> list[str]:
            found = {name: names.get(module_path(name)) for name in imports(source)}
            library.update({name: None for name, own in found.items() if own is None})
            return [own for own in found.values() if own is not None]

        pending = own_imports(text)
        while modules and pending:
            if (name := pending.pop()) not in graph:
                graph[name] = own_imports(modules[name])
                pending += graph[name]
        try:
            order = list(graphlib.TopologicalSorter(graph).static_order())
        except graphlib.CycleError:
            order = list(graph)
        own = tuple((name, modules[name]) for name in order) if modules else ()
        return cls(module, text, own, tuple(library))

    @property
    def texts(self) -> list[str]:
        return [self.text, *(text for _, text in self.own)]

    @property
    def digest(self) -> str:
        """For a single file, the SHA-256 of its text."""
        return digest(json.dumps([self.text, sorted(self.own)]) if self.own else self.text)

    @property
    def too_large(self) -> bool:
        sizes = [len(text.encode()) for text in self.texts]
        return max(sizes) > MAX_SOURCE_BYTES or sum(sizes) > MAX_TOTAL_BYTES

    @property
    def has_prelude_header(self) -> bool:
        return any("prelude" in header(text)[:2] for text in self.texts)
