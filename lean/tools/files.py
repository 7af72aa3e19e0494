"""Tools that read and change the files of a workspace."""

from pydantic import Field, PositiveInt

from lean.syntax.source import MAX_SOURCE_BYTES
from lean.tools.proving import OnFile, report
from lean.tools.tool import MAX_OUTPUT_CHARS, Misuse, Workspace


def page(text: str, first: int = 1, last: int | None = None) -> str:
    """Numbered lines from `first`, as many as fit in one output."""
    lines = text.removesuffix("\n").split("\n")
    if first > len(lines):
        raise Misuse(f"The file has only {len(lines)} lines.")
    shown: list[str] = []
    room = MAX_OUTPUT_CHARS - 200
    for number, line in enumerate(lines[first - 1 : last], first):
        entry = f"{number}\t{line}"
        room -= len(entry) + 1
        if room < 0 and shown:
            return "\n".join([*shown, f"[{len(lines)} lines in all; go on from line {number}]"])
        shown.append(entry)
    return "\n".join(shown)


async def _save(workspace: Workspace, path: str | None, text: str) -> str:
    file = workspace.file(path)
    data = text.encode(errors="replace")
    if len(data) > MAX_SOURCE_BYTES:
        raise Misuse(f"A file may hold {MAX_SOURCE_BYTES >> 20} MiB at most.")
    try:
        file.write_bytes(data)
    except OSError as error:
        raise Misuse(f"Cannot write {path}: {error.strerror}.") from None
    try:
        return "Saved. " + report(await workspace.check(text), text)
    except Misuse as unfinished:
        return f"Saved. {unfinished}"


class ReadFile(OnFile):
    """Read a file of the workspace, with line numbers."""

    tool_name = "read_file"

    line: PositiveInt = 1
    """The first line to show."""

    async def run(self, workspace: Workspace) -> str:
        return page(workspace.read(self.path), self.line)


class WriteFile(OnFile):
    """Replace the whole of a file, or create one, and check it."""

    tool_name = "write_file"

    text: str

    async def run(self, workspace: Workspace) -> str:
        return await _save(workspace, self.path, self.text)


class EditFile(OnFile):
    """Replace one passage of a file, and check the file."""

    tool_name = "edit_file"

    old: str = Field(min_length=1)
    """The exact text to replace, without line numbers. It must occur once."""
    new: str

    async def run(self, workspace: Workspace) -> str:
        text = workspace.read(self.path)
        count = text.count(self.old)
        if count == 0:
            raise Misuse("`old` is not in the file. Read the file, and copy the passage exactly.")
        if count > 1:
            raise Misuse(f"`old` occurs {count} times. Include more of the text around it.")
        return await _save(workspace, self.path, text.replace(self.old, self.new))
