"""A Lean file with the modules of its own that it imports, told apart from the library."""

from __future__ import annotations

import graphlib
import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from lean.syntax.source import MAX_SOURCE_BYTES, header, imports, module_path

MAX_TOTAL_BYTES = 4 * MAX_SOURCE_BYTES


@dataclass(frozen=True)
class Module:
    name: str
    text: str
    #: Its `leanOptions`, where they are not the project's.
    options: tuple[tuple[str, bool | int | str], ...] | None = None

    @property
    def path(self) -> Path:
        return module_path(self.name)

    @property
    def data(self) -> bytes:
        return self.text.encode(errors="surrogatepass")


@dataclass(frozen=True)
class Sources:
    main: Module
    #: The own modules that it reaches; imports first, unless they form a cycle.
    own: tuple[Module, ...]
    #: What they all import from the library.
    library: tuple[str, ...]

    @classmethod
    def of(cls, module: str, text: str, modules: Mapping[str, str] | None = None) -> Sources:
        # By path, since `A.B` and `«A».B` are one module.
        own = {module_path(name): Module(name, text) for name, text in (modules or {}).items()}
        return cls.reached(Module(module, text), lambda name: own.get(module_path(name)))

    @classmethod
    def reached(cls, main: Module, find: Callable[[str], Module | None]) -> Sources:
        """`find` gives an own module, and `None` for one of the library."""
        modules = {main.path: main}
        graph: dict[Path, list[Path]] = {}
        library: dict[str, None] = {}
        pending = [main]
        while pending:
            module = pending.pop()
            graph[module.path] = []
            for name in imports(module.text):
                if (path := module_path(name)) not in modules and (found := find(name)):
                    modules[path] = found
                    pending.append(found)
                if path in modules:
                    graph[module.path].append(path)
                else:
                    library[name] = None
        try:
            order = list(graphlib.TopologicalSorter(graph).static_order())
        except graphlib.CycleError:
            order = list(graph)  # Lean then reports the import that it cannot find.
        own = tuple(modules[path] for path in order if path != main.path)
        return cls(main, own, tuple(library))

    @property
    def modules(self) -> tuple[Module, ...]:
        return (*self.own, self.main)

    @property
    def digest(self) -> str:
        """For a single file, the SHA-256 of its text."""
        named = [self.main.text, sorted((module.name, module.text) for module in self.own)]
        data = json.dumps(named).encode() if self.own else self.main.data
        return hashlib.sha256(data).hexdigest()

    @property
    def too_large(self) -> bool:
        sizes = [len(module.data) for module in self.modules]
        return max(sizes) > MAX_SOURCE_BYTES or sum(sizes) > MAX_TOTAL_BYTES

    @property
    def undecodable(self) -> Module | None:
        """Bytes that are not UTF-8 arrive as lone surrogates."""
        broken = (each for each in self.modules if each.data != each.text.encode(errors="replace"))
        return next(broken, None)

    @property
    def has_prelude_header(self) -> bool:
        return any("prelude" in header(module.text)[:2] for module in self.modules)
