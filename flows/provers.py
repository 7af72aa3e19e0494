"""The provers that `construct` and `prove` are given by name: a kind, or a table as in a sweep."""

import tomllib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from blocks.provers.registry import KINDS
from flows.sweep.config import Kernels
from flows.sweep.contestant import Contestant, contestant
from lean.errors import BadInput
from lean.syntax.source import read_text

DEFAULT_FILE = "provers.toml"


@dataclass(frozen=True)
class Tables:
    """The `[provers.NAME]` tables of a file. A table runs only when an option names it."""

    file: Path
    tables: dict[str, dict[str, Any]]
    #: The file's `external_kernels`.
    kernels: Kernels = field(default_factory=dict)

    @classmethod
    def read(cls, config: Path | None, folder: Path) -> "Tables":
        """Of `config`, which may be a sweep file, or else of the folder's own file."""
        file = (config or folder / DEFAULT_FILE).expanduser().absolute()
        if not (config or file.exists()):
            return cls(file, {})
        try:
            document = tomllib.loads(read_text(file))
            kernels = TypeAdapter(Kernels).validate_python(document.get("external_kernels", {}))
        except tomllib.TOMLDecodeError as error:
            raise BadInput(f"{file} is not valid TOML: {error}.") from None
        except ValidationError:
            raise BadInput(
                f"{file}: `external_kernels` gives a command for each name, such as "
                'external_kernels.nanoda = ["nanoda_bin"].'
            ) from None
        tables = document.get("provers", {} if kernels else None)
        if not isinstance(tables, dict) or not all(isinstance(t, dict) for t in tables.values()):
            raise BadInput(f"{file} needs a table for each prover, such as [provers.mine].")
        # It runs without being named, so it must not come to cost money.
        if tables.get("symbolic", {}).get("kind", "symbolic") != "symbolic":
            raise BadInput(f"{file}: [provers.symbolic] is of another kind. Rename it.")
        return cls(file, tables, kernels)

    def check(self, name: str, option: str = "--prover") -> None:
        if name not in self.tables and name not in KINDS:
            raise BadInput(
                f"{option} {name}: there is no such kind, and no such table in {self.file}. "
                f"Choose from: {', '.join(dict.fromkeys([*self.tables, *KINDS]))}."
            )

    def named(self, name: str, option: str = "--prover") -> Contestant:
        self.check(name, option)
        try:
            return contestant(name, self.tables.get(name, {"kind": name}), self.file.parent)
        except BadInput as error:
            if name in self.tables:
                raise BadInput(f"{self.file}: {error}") from None
            raise BadInput(
                f'{option} {name} needs a table in {self.file}, with kind = "{name}". {error}'
            ) from None
