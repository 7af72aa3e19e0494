"""The sweep file: which suite, which provers, and within which limits."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from flows.duration import seconds
from lean.errors import BadInput
from lean.judge.clock import DEFAULT_TIMEOUT
from lean.syntax.challenge import digest
from lean.syntax.source import read_text

MAX_TRIALS = 10_000
MAX_CONCURRENCY = 1000


def _duration(written: object) -> float:
    try:
        return seconds(str(written))
    except BadInput as error:
        raise ValueError(str(error).rstrip(".")) from None


Dollars = Annotated[float, Field(ge=0, allow_inf_nan=False)]

#: A command by name.
Kernels = dict[str, Annotated[list[str], Field(min_length=1)]]


class Limits(BaseModel):
    """What one attempt may use, across its rounds, and how it is judged."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True)

    timeout: Annotated[float, BeforeValidator(_duration)] = 4 * 3600.0
    max_rounds: Annotated[int, Field(ge=1)] | None = None
    max_attempt_cost: Dollars | None = None
    #: For one ruling of the judge, which `timeout` does not cut short.
    judge_timeout: Annotated[float, BeforeValidator(_duration)] = DEFAULT_TIMEOUT
    metaprograms: bool = True
    #: Further kernels that must accept a solve, as in comparator's `config.json`.
    external_kernels: Kernels = {}


class SweepFile(Limits):
    suite: Annotated[str, Field(min_length=1)]
    #: Names or shell patterns; by default every problem.
    problems: Annotated[list[str], Field(min_length=1)] | None = None
    trials: Annotated[int, Field(ge=1, le=MAX_TRIALS)] = 1
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)] | None = None
    #: For all runs of the sweep together.
    max_cost: Dollars | None = None
    #: Ties the results to this name rather than to where the file lies.
    id: Annotated[str, Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9_-]{0,79}$")] | None = None
    provers: dict[str, dict[str, Any]] = {}

    @property
    def limits(self) -> Limits:
        return Limits(**self.model_dump(include=set(Limits.model_fields)))


def read_sweep_file(path: Path) -> SweepFile:
    try:
        read = SweepFile(**tomllib.loads(read_text(path)))
    except tomllib.TOMLDecodeError as error:
        raise BadInput(f"{path} is not valid TOML: {error}.") from None
    except ValidationError as error:
        raise BadInput(f"{path}: {complaint(error, SweepFile)}") from None
    if not read.provers:
        raise BadInput(f'{path} names no prover. Add [provers.free] with kind = "symbolic".')
    return read


def complaint(error: ValidationError, model: type[BaseModel]) -> str:
    """One line about a table that does not fit `model`, its unknown keys first."""
    first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")
    key = ".".join(map(str, first["loc"]))
    if first["type"] == "extra_forbidden":
        return f"unknown key {key!r}. The keys are: {', '.join(sorted(model.model_fields))}."
    if first["type"] == "missing":
        return f"the key {key!r} is missing. Add it."
    message = first["msg"].removeprefix("Value error, ").rstrip(".")
    return f"{key}: {message}." if key else f"{message}."


def sweep_name(path: Path) -> str:
    return path.parent.name if path.stem == "sweep" and path.parent.name else path.stem


def stamped(name: str, *identity: object) -> str:
    """A part of a store key that is readable, safe whatever `name` is, and unique."""
    readable = re.sub(r"[^A-Za-z0-9_]+", "-", name)[:48].strip("-") or "x"
    return f"{readable}-{digest(ascii((name, identity)))[:12]}"
