"""Theories that stay loaded from one construction to the next."""

import contextlib

from flows.theory import opening
from flows.theory.folder import Folder
from lean.runtime.project import lake_root


class Theories(contextlib.AsyncExitStack):
    """In place of `opening.loaded`. The theories that were used last stay loaded."""

    _KEPT = 4
    _cold = staticmethod(opening.loaded)

    def __init__(self, folders):
        super().__init__()
        self._folders = folders
        self._loaded = {}
        self.push_async_callback(self._keep, 0)

    @contextlib.asynccontextmanager
    async def loaded(self, folder, sandbox):
        text = folder.theory.read_text()
        if "import" in text or lake_root(folder.path):
            async with self._cold(folder, sandbox) as found:
                yield found
            return
        key = (text, sandbox)
        self._loaded[key] = self._loaded.pop(key, None) or await self._load(text, sandbox)
        await self._keep(self._KEPT)
        yield self._loaded[key][1]

    async def _load(self, text, sandbox):
        copy, stack = self._folders.mktemp("warm"), contextlib.AsyncExitStack()
        (copy / "Theory.lean").write_text(text)
        return stack, await stack.enter_async_context(self._cold(Folder.at(copy), sandbox))

    async def _keep(self, count):
        while len(self._loaded) > count:
            stack, _ = self._loaded.pop(next(iter(self._loaded)))
            await stack.aclose()
