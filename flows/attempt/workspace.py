"""What a prover left in its workspace, and its copy in the store."""

from collections.abc import Callable
from pathlib import Path

from blocks.provers.prover import SOLUTION
from lean.syntax.source import MAX_SOURCE_BYTES, imports, module_path
from warehouse.store.recorder import Recorder

MAX_MODULES = 500


def _read(workspace: Path, path: Path) -> str | None:
    """A link could point at what the prover may not see, so only its own plain files count."""
    file = workspace / path
    if file.resolve() != file or not file.is_file():
        return None
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        return stream.read(MAX_SOURCE_BYTES + 1)


def collect(workspace: Path) -> tuple[str, dict[str, str]]:
    """The solution, and the workspace's modules that it imports, by module name."""
    solution = _read(workspace, Path(SOLUTION)) or ""
    modules: dict[str, str] = {}
    wanted = imports(solution)
    while wanted and len(modules) < MAX_MODULES:
        module = wanted.pop()
        if module not in modules and (text := _read(workspace, module_path(module))) is not None:
            modules[module] = text
            wanted += imports(text)
    return solution, modules


class Backup:
    """Keeps a workspace's Lean files under `attempts/<id>/files/`."""

    def __init__(
        self, recorder: Recorder, attempt_id: str, workspace: Path, redact: Callable[[str], str]
    ) -> None:
        self._redact = redact
        self._recorder = recorder
        self._folder = f"attempts/{attempt_id}/files"
        self._workspace = workspace
        self._saved: dict[str, str] = {}

    async def save(self) -> tuple[str, dict[str, str]]:
        solution, modules = collect(self._workspace)
        solution = self._redact(solution)
        modules = {module: self._redact(text) for module, text in modules.items()}
        files = {module_path(module).as_posix(): text for module, text in modules.items()}
        for name, text in (files | {SOLUTION: solution}).items():
            if self._saved.get(name) != text:
                await self._recorder.put(f"{self._folder}/{name}", text)
                self._saved[name] = text
        return solution, modules

    async def restore(self) -> None:
        for key in await self._recorder.keys(self._folder):
            name = key.removeprefix(f"{self._folder}/")
            self._saved[name] = await self._recorder.get(key) or ""
            file = self._workspace / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(self._saved[name], encoding="utf-8")
