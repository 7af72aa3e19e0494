"""A prover's table in the sweep file, checked and resolved."""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from httpx import HTTPError
from prefect.blocks.core import Block
from prefect.exceptions import PrefectException
from pydantic import ValidationError

from blocks.provers.prover import SOLUTION, Prover
from blocks.provers.registry import KINDS, prover_type
from flows.sweep.config import SweepFile, complaint, stamped
from lean.errors import BadInput
from lean.syntax.source import read_text

_OPTION = re.compile(r"--?[\w-]+=")


@dataclass(frozen=True)
class Contestant:
    name: str
    kind: str
    #: The prover's own keys, as they are written.
    table: Mapping[str, Any]
    prover: Prover
    #: A folder whose prompts override the shipped ones.
    prompts: Path | None
    #: Its part of a store key, which changes with its configuration. Defaults are left out of
    #: it, so that a release with a new key does not make users pay again.
    stamp: str

    @property
    def resolved(self) -> dict[str, Any]:
        keys = self.prover.model_dump(mode="json", include=set(type(self.prover).model_fields))
        return keys | {"kind": self.kind, "prompts": self.prompts and str(self.prompts)}

    async def preflight(self) -> dict[str, str]:
        try:
            return await self.prover.preflight()
        except BadInput as error:
            raise BadInput(f"The prover {self.name!r} cannot run: {error}") from None


def contestant(name: str, table: Mapping[str, Any], folder: Path) -> Contestant:
    """Paths in `table` are relative to `folder`."""
    keys = dict(table)
    kind, prompts = keys.pop("kind", None), keys.pop("prompts", None)
    where = f"[provers.{name}]"
    if not isinstance(kind, str):
        raise BadInput(f"{where} needs a `kind`. Choose from: {', '.join(KINDS)}.")
    if prompts is not None and not (isinstance(prompts, str) and (folder / prompts).is_dir()):
        raise BadInput(f"{where}: prompts = {prompts!r} is not a folder.")
    model = prover_type(kind)
    if "block" in keys:
        keys = _saved(model, keys.pop("block"), where) | keys
    if strays := sorted(keys.keys() & SweepFile.model_fields.keys() - model.model_fields.keys()):
        raise BadInput(f"{where}: {strays[0]!r} is a key of the sweep. Move it above the tables.")
    try:
        written = model(**keys)
    except ValidationError as error:
        raise BadInput(f"{where}: {complaint(error, model)}") from None
    prompts = None if prompts is None else folder / prompts
    anchored = {key: _anchored(key, getattr(written, key), folder) for key in model.model_fields}
    stamp = stamped(name, kind, _settings(written), prompt_texts(prompts))
    return Contestant(name, kind, keys, written.model_copy(update=anchored), prompts, stamp)


def _saved(model: type[Prover], name: object, where: str) -> dict[str, Any]:
    try:
        block = model.load(str(name), _sync=True)  # type: ignore[call-arg]
    except (ValueError, RuntimeError, PrefectException, HTTPError):
        raise BadInput(
            f"{where}: no {model.get_block_type_name()} block is saved as {name!r}. Save it in "
            "the UI of `theorymill serve`, and keep that running."
        ) from None
    return {key: getattr(block, key) for key in model.model_fields}


def is_access(prover: Prover, key: str) -> bool:
    """A block inside a prover holds a key and an address, which say nothing of how it proves."""
    return isinstance(getattr(prover, key), Block)


def _settings(prover: Prover) -> str:
    keys = {key for key in type(prover).model_fields if not is_access(prover, key)}
    chosen = prover.model_dump(mode="json", include=keys, exclude_defaults=True)
    # The default model comes from a variable, and two models are never one contestant.
    chosen |= prover.model_dump(mode="json", include=keys & {"model"})
    return json.dumps({key: chosen[key] for key in keys & chosen.keys()}, sort_keys=True)


def prompt_texts(folder: Path | None) -> dict[str, str]:
    if folder is None:
        return {}
    files = sorted(folder.rglob("*.md"))
    return {file.relative_to(folder).as_posix(): read_text(file) for file in files}


def _anchored(key: str, value: object, folder: Path) -> object:
    if isinstance(value, list | tuple):
        return type(value)(_anchored(key, each, folder) for each in value)
    if isinstance(value, Path):
        return (folder / value.expanduser()).resolve()
    if key == "command" and isinstance(value, str):
        option, word = (
            re.split("(?<==)", value, maxsplit=1) if _OPTION.match(value) else ("", value)
        )
        # Unlike pathlib, these take a word that is no path at all, such as a whole script.
        file = os.path.join(folder, os.path.expanduser(word))  # noqa: PTH111, PTH118
        if os.path.isfile(file) and Path(word) != Path(SOLUTION):  # noqa: PTH113
            return option + os.path.normpath(file)
    return value
