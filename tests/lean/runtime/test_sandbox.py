"""What the sandbox denies. Each denial is shown beside the same act succeeding without it."""

import asyncio
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from lean.errors import BadInput
from lean.judge.judge import Judge
from lean.runtime.process import NO_SANDBOX, View, probe, run
from lean.syntax.challenge import Challenge

FOLDER = Path(__file__).parents[1] / "judge" / "verdicts" / "universe_polymorphic"


async def test_the_network_is_denied(project):
    reached = []

    def greet(_, writer):
        reached.append(True)
        writer.close()

    async with await asyncio.start_server(greet, "127.0.0.1", 0) as listener:
        port = listener.sockets[0].getsockname()[1]
        script = f"import socket; socket.create_connection(('127.0.0.1', {port})).recv(1)"
        argv = [Path(sys.executable).resolve(), "-I", "-c", script]
        view = View(read=(Path(sys.base_prefix).resolve(),))
        confined = await run(argv, env={}, sandbox=project.sandbox, view=view)
        assert "ConnectionRefusedError" in confined.stderr
        assert not reached
        assert (await run(argv, env={}, sandbox=NO_SANDBOX)).code == 0
        assert reached


async def test_only_the_workspace_is_writable(project, tmp_path):
    workspace, library, other = folders = [tmp_path / name for name in ("mine", "library", "other")]
    for folder in folders:
        folder.mkdir()
    argv = ["/bin/sh", "-c", 'for folder; do echo x > "$folder/mark"; done', "sh", *folders]
    await run(argv, env={}, sandbox=project.sandbox, view=View((library,), (workspace,)))
    assert list(tmp_path.glob("*/mark")) == [workspace / "mark"]
    await run(argv, env={}, sandbox=NO_SANDBOX)
    assert (other / "mark").exists()


async def test_a_solution_sees_no_secret_and_cannot_write_to_the_library(
    project, tmp_path, monkeypatch
):
    monkeypatch.setenv("DUMMY_API_KEY", "dummy-variable")
    (tmp_path / "key").write_text("dummy-file")
    library = tmp_path / "library"
    library.mkdir()
    spy = f"""#eval show IO Unit from do
      let file ← IO.FS.readFile "{tmp_path}/key" <|> pure "no file"
      discard (IO.FS.writeFile "{library}/Planted.olean" "").toBaseIO
      throw (.userError s!"{{file}}, {{(← IO.getEnv "DUMMY_API_KEY").getD "no variable"}}")"""

    async def verdict_with(sandbox):
        async with Judge(replace(project, sandbox=sandbox, lean_path=(library,))) as judge:
            return await judge.rule(Challenge("theorem t : True := sorry", ("t",)), spy)

    assert "no file, no variable" in (await verdict_with(project.sandbox)).detail
    assert not list(library.iterdir())
    unconfined = await verdict_with(NO_SANDBOX)
    assert ("dummy-file, no variable" in unconfined.detail, unconfined.sandbox) == (True, "none")
    assert list(library.iterdir())


def script(file, text):
    file.write_text(f"#!/bin/sh\n{text}\n")
    file.chmod(0o755)
    return file


async def test_a_sandbox_that_confines_nothing_is_refused(tmp_path):
    sham = script(tmp_path / "bwrap", 'while [ "$1" != -- ]; do shift; done; shift; exec "$@"')
    with pytest.raises(BadInput, match="confines nothing"):
        await probe(sham)


async def test_without_a_working_sandbox_nothing_is_judged(cli, tmp_path):
    script(tmp_path / "bwrap", "echo 'no user namespaces' >&2; exit 1")
    cli.env["PATH"] = f"{tmp_path}:{cli.env['PATH']}"
    refused = await cli("judge", FOLDER, "--json", expect=2)
    assert (refused.stdout, "--no-sandbox" in refused.stderr) == ("", True)
    assert '"sandbox": "none"' in (await cli("judge", FOLDER, "--json", "--no-sandbox")).stdout
