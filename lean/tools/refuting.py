"""The symbolic prover and refuter, as a tool."""

from lean.prover.prove import prove
from lean.tools.proving import OnFile
from lean.tools.tool import Misuse, Workspace

_SECONDS = 45


class Refute(OnFile):
    """Look for a counterexample to a theorem or lemma that has a `sorry`, among small values and
    finite structures, and get its disproof in Lean. The search may find a proof instead. The file
    is not changed."""

    tool_name = "refute"

    theorem: str | None = None
    """Its name. By default, the first theorem with a `sorry`."""

    async def run(self, workspace: Workspace) -> str:
        source = workspace.read(self.path)
        sorried: list[str] = (await workspace.ask("targets", source)).value["theorems"]
        named = [name for name in sorried if self.theorem in (None, name)]
        named += [name for name in sorried if name.endswith(f".{self.theorem}")]
        if not named:
            raise Misuse(f"Name a theorem that has a `sorry`: {', '.join(sorried) or 'none has'}.")
        pool = workspace.lean.pool if workspace.prelude else workspace.private
        found = await prove(pool, source, named[0], prelude=workspace.prelude, seconds=_SECONDS)
        if found.kind == "disproof":
            return f"{named[0]} is false. This disproof can stand below it:\n\n{found.text}"
        if found.kind == "proof":
            return f"{named[0]} is true. This proves it:\n\n{found.text}"
        return f"No counterexample to {named[0]} was found. That does not show that it is true."
