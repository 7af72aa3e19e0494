"""Makes a flow fit to be started from the Prefect UI: its runs' names, and its form's fields."""

import functools
import os
from collections.abc import Callable, Coroutine, Iterable
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from coolname.data import config as word_lists
from prefect import Flow
from prefect.context import FlowRunContext
from pydantic_core import to_jsonable_python

from warehouse.records import now

P = ParamSpec("P")
T = TypeVar("T")


class _Flow(Flow[P, T]):
    def serialize_parameters(self, parameters: dict[str, Any]) -> dict[str, Any]:
        """Prefect would import FastAPI for this, which holds up the start of every command."""
        return dict(to_jsonable_python(parameters, serialize_unknown=True))


def supervised_flow(
    name: str, about: str, label: Callable[[Path], str] = lambda path: path.name, **options: Any
) -> Callable[[Callable[P, Coroutine[Any, Any, T]]], Flow[P, Coroutine[Any, Any, T]]]:
    """In place of `@flow`. A run is named after the path in the parameter `about`."""

    def run_name() -> str:
        context = FlowRunContext.get()
        assert context and context.flow_run and context.parameters
        if context.flow_run.deployment_id and not _is_generated(context.flow_run.name):
            return context.flow_run.name
        given = trimmed(context.parameters.get(about))
        first, *_ = given if isinstance(given, list) and given else [given]
        subject = f" {label(Path(first).expanduser().resolve())}" if first else ""
        return f"{name}{subject}, {now():%b %d %H:%M:%S} UTC"

    def decorate(work: Callable[P, Coroutine[Any, Any, T]]) -> Flow[P, Coroutine[Any, Any, T]]:
        @functools.wraps(work)
        async def with_trimmed_fields(*args: Any, **kwargs: Any) -> T:
            return await work(*map(trimmed, args), **{k: trimmed(v) for k, v in kwargs.items()})

        return _Flow(with_trimmed_fields, name=name, flow_run_name=run_name, **options)

    return decorate


def _is_generated(name: str) -> bool:
    """Prefect does not record who named a run. Its own names are two words from these lists."""
    lists = cast(Iterable[dict[str, Any]], word_lists.values())
    known = {word for words in lists for word in words.get("words", ())}
    return name.count("-") == 1 and set(name.split("-")) <= known


def trimmed(value: Any) -> Any:
    """The form's fields take Enter as a line break. A file that is really named so keeps it."""
    if isinstance(value, list):
        return [trimmed(each) for each in value]
    if isinstance(value, str | Path) and not os.path.lexists(value):
        return type(value)(str(value).strip())
    return value
