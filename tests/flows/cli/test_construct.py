"""The command as a user runs it, with the real symbolic theorist and prover."""

import asyncio
import json
import signal
import subprocess
import sys
from unittest import mock

import psutil
import pytest

from tests.processes import gone, until


@pytest.mark.long
async def test_a_run_is_interrupted_refuses_a_second_and_goes_on(
    cli, tmp_path, project, prefect_url
):
    folder = tmp_path / "my groups"
    await cli("init", folder, "--example", "group")
    derived = folder / "Derived.lean"
    with cli.start("construct", folder) as first:
        try:
            await until(lambda: derived.exists() and "\ntheorem " in derived.read_text())
            tree = psutil.Process(first.pid).children(recursive=True)
            first.send_signal(signal.SIGSTOP)
            # The two that work start a server of their own. This one need not.
            with mock.patch.dict(cli.env, PREFECT_API_URL=prefect_url):
                assert "Another run" in (await cli("construct", folder, expect=2)).stderr
            first.send_signal(signal.SIGINT)
            first.send_signal(signal.SIGCONT)
            _, said = await asyncio.to_thread(first.communicate, timeout=120)
        finally:
            first.kill()
    assert first.returncode == 130 and "Traceback" not in said, said
    await gone(tree)

    count = derived.read_text().count("\ntheorem ") + 5
    limits = ("--main-every", 2, "--refresh-every", 1, "--max-theorems", count)
    totals = json.loads((await cli("construct", folder, *limits, "--json")).stdout)
    assert totals["theorems"] == count and totals["sessions"] >= 2 and totals["refreshes"] >= 4
    rows = json.loads((await cli("sql", "select count(*) n from theorems", "--json")).stdout)
    assert rows == [{"n": count}]
    env = project.toolchain.env | {"LEAN_PATH": "."}
    for arguments in (["Theory.lean", "-o", "Theory.olean"], ["Derived.lean"]):
        built = subprocess.run(["lean", *arguments], cwd=folder, env=env, capture_output=True)
        assert (built.returncode, built.stdout) == (0, b"")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["construct", "."], "There is no"),
        (["construct", ".", "--prover", "oracle"], "--prover oracle"),
        (["construct", ".", "--max-time", "soon"], "not a positive duration"),
        (["init", ".", "--example", "nope"], "Choose from"),
    ],
)
async def test_bad_input_gets_one_line(cli, tmp_path, arguments, message):
    said = (await cli(*arguments, cwd=tmp_path, expect=2)).stderr
    assert message in said and said.count("\n") == 1


async def test_an_unwritable_folder_is_named(flow_cli, tmp_path, project):
    await flow_cli("init", tmp_path)
    read_only = [project.sandbox.bwrap, "--dev-bind", "/", "/", "--ro-bind", tmp_path, tmp_path]
    argv = [*read_only, sys.executable, "-m", "flows.cli", "construct", tmp_path]
    done = subprocess.run(argv, env=flow_cli.env, capture_output=True, text=True)
    assert done.returncode == 2 and "Cannot write into" in done.stderr


async def test_init_overwrites_nothing(cli, tmp_path):
    (tmp_path / "Theory.lean").write_text("mine")
    assert "exists already" in (await cli("init", tmp_path, expect=2)).stderr
    assert (tmp_path / "Theory.lean").read_text() == "mine"


async def test_doctor_names_what_fails(cli, tmp_path):
    (tmp_path / "file").touch()
    cli.env["THEORYMILL_STORE"] = str(tmp_path / "file" / "store")
    findings = json.loads((await cli("doctor", "--json", cwd=tmp_path, expect=2)).stdout)
    assert [finding["subject"] for finding in findings if not finding["ok"]] == ["store"]


def test_help_imports_nothing_heavy(cli):
    argv = [sys.executable, "-X", "importtime", "-m", "flows.cli", "--help"]
    done = subprocess.run(argv, env=cli.env, capture_output=True, text=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "construct" in done.stdout and "typer" in imported
    assert not imported & {"prefect", "duckdb", "anthropic", "boto3", "pydantic", "mcp"}
