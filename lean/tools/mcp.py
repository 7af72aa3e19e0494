"""The prover's tools as an MCP server on standard input and output."""

import asyncio
import contextlib
import importlib.metadata
from dataclasses import dataclass, replace
from pathlib import Path

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from lean.errors import BadInput, Fault
from lean.runtime.process import NO_SANDBOX
from lean.runtime.project import open_project
from lean.runtime.scratch import scratch_folder
from lean.runtime.toolchain import find_sandbox
from lean.runtime.user_modules import compile_imports
from lean.syntax.challenge import Challenge
from lean.syntax.targets import challenge_of
from lean.tools.catalog import JUDGE_TOOLS, LEAN_TOOLS
from lean.tools.tool import Output, Workspace, call
from lean.workbench import open_workbench


@dataclass(frozen=True)
class Options:
    file: Path | None
    #: The text that `file` is judged against.
    challenge: str | None
    sandboxed: bool
    memory_mb: int
    #: Permitted beside the standard ones and the file's own.
    axioms: tuple[str, ...] = ()
    #: If any are named, the other sorried declarations need not be proved.
    targets: tuple[str, ...] = ()
    assumed: tuple[str, ...] = ()


async def _open(options: Options, stack: contextlib.AsyncExitStack) -> Workspace:
    file, folder = options.file, Path.cwd().resolve()
    sandbox = await find_sandbox() if options.sandboxed else NO_SANDBOX
    project = await open_project(file.parent if file else folder, sandbox, options.memory_mb)
    if file:
        scratch = stack.enter_context(scratch_folder())
        project = await compile_imports(project, file, scratch)
        folder = folder if file.is_relative_to(folder) else project.root
    lean = await stack.enter_async_context(open_workbench(project, 1))
    private = await stack.enter_async_context(lean.pool.private())
    workspace = Workspace(folder, file, None, lean, private)
    if options.challenge is not None:
        workspace.challenge = await challenge_of(private, options.challenge)
    if isinstance(found := workspace.challenge, Challenge):
        axioms = tuple(dict.fromkeys((*found.axioms, *options.axioms)))
        wanted = options.targets or found.targets
        workspace.challenge = replace(
            found,
            theorems=tuple(name for name in found.theorems if name in wanted),
            definitions=tuple(name for name in found.definitions if name in wanted),
            axioms=axioms,
            assumed=options.assumed,
        )
    return workspace


async def serve(options: Options) -> None:
    """Until the client leaves. Lean loads meanwhile, since clients do not wait for Mathlib."""
    tools = (*LEAN_TOOLS, *(JUDGE_TOOLS if options.file else ()))
    opening: asyncio.Task[Workspace]

    async def list_tools(_: object, __: object) -> types.ListToolsResult:
        listed = [
            types.Tool(
                name=tool.tool_name,
                description=tool.description(),
                input_schema=tool.input_schema(),
            )
            for tool in tools
        ]
        return types.ListToolsResult(tools=listed)

    async def call_tool(_: object, asked: types.CallToolRequestParams) -> types.CallToolResult:
        nonlocal opening
        try:
            if opening.done() and opening.exception():
                # The user may have mended the cause since.
                opening = asyncio.create_task(_open(options, stack))
            workspace = await asyncio.shield(opening)
            output = await call(tools, asked.name, asked.arguments or {}, workspace)
        except (BadInput, Fault) as error:
            output = Output(str(error), failed=True)
        content = types.TextContent(type="text", text=output.text)
        return types.CallToolResult(content=[content], is_error=output.failed)

    default = f"`path` is {options.file} by default." if options.file else "Give each a `path`."
    server = Server(
        "theorymill",
        version=importlib.metadata.version("theorymill"),
        instructions=f"Lean 4 tools. They read files as saved on disk, and change none. {default}",
        on_list_tools=list_tools,
        on_call_tool=call_tool,
    )
    async with contextlib.AsyncExitStack() as stack, stdio_server() as (incoming, outgoing):
        opening = asyncio.create_task(_open(options, stack))
        try:
            await server.run(incoming, outgoing, server.create_initialization_options())
        finally:
            opening.cancel()
            await asyncio.gather(opening, return_exceptions=True)
