"""What a `kill -9` leaves does not stay."""

import signal
import subprocess
import sys

import psutil

from lean.runtime import scratch
from lean.runtime.scratch import scratch_folder
from tests.processes import gone

KILLED_IN_A_FOLDER = """
import os, pathlib, sys
from lean.runtime.scratch import scratch_folder
with scratch_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "closed" / "inner").mkdir(parents=True)
    (folder / "closed").chmod(0o500)
    os.kill(os.getpid(), 9)
"""
KILLED_AS_IT_STARTS = """
import asyncio, os, pathlib, subprocess, sys
from lean.runtime.process import Sandbox, run
start = subprocess.Popen.__init__
subprocess.Popen.__init__ = lambda *a, **k: start(*a, **k) or os.kill(os.getpid(), 9)
argv = ["/bin/sh", "-c", "sleep 40; :", sys.argv[2]]
asyncio.run(run(argv, env={}, sandbox=Sandbox(pathlib.Path(sys.argv[1]))))
"""


def killed(script, *arguments):
    return subprocess.run([sys.executable, "-c", script, *arguments]).returncode == -signal.SIGKILL


def test_the_next_run_removes_a_killed_ones_folder_and_no_other(tmp_path, monkeypatch):
    (foreign := tmp_path / "theorymill-of-another-machine").mkdir()
    with scratch_folder(tmp_path) as in_use:
        assert killed(KILLED_IN_A_FOLDER, tmp_path) and len([*tmp_path.iterdir()]) == 3
        monkeypatch.setattr(scratch, "_cleared", set())
        with scratch_folder(tmp_path) as new:
            assert {*tmp_path.iterdir()} == {foreign, in_use, new}
    assert [*tmp_path.iterdir()] == [foreign]


async def test_a_sandbox_whose_starter_is_killed_at_once_ends_too(project, tmp_path):
    for _ in range(3):
        assert killed(KILLED_AS_IT_STARTS, project.sandbox.bwrap, tmp_path)
    everyone = psutil.process_iter(["cmdline"])
    await gone([each for each in everyone if str(tmp_path) in (each.info["cmdline"] or ())])
