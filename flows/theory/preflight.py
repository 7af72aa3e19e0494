"""Refuses a hopeless construction in a moment, before a Prefect server is started for it."""

from collections.abc import Mapping

from flows.theory.folder import Folder
from flows.theory.options import Request
from lean.syntax.source import read_text


async def preflight(parameters: Mapping[str, object]) -> Folder:
    request = Request.of(**parameters)
    folder = Folder.at(request.folder)
    with folder.locked():
        read_text(folder.theory)
        folder.agenda()
        folder.seeds()
    await request.crew()
    return folder
