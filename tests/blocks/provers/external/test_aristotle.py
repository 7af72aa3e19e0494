"""Aristotle's real SDK, against a stand-in for its service that follows the SDK's own types."""

import asyncio
import email
import io
import json
import tarfile
import time
from dataclasses import replace
from http.server import BaseHTTPRequestHandler

import pytest

from blocks.provers.external.agents.aristotle import AristotleProver
from lean.errors import BadInput, Fault
from tests.blocks.provers.external.jobs import CHALLENGE, PROOF, rows, said, until, write
from tests.blocks.provers.external.scripted import serving
from warehouse.records import ToolCall

WHEN = "2026-01-01T00:00:00"
PROJECT = {"project_id": "p", "created_at": WHEN, "last_updated": WHEN, "description": None}
PROJECT |= {"status": 2, "has_input": True, "has_files": True}
TASK = {"project_id": "p", "agent_task_id": "t", "created_at": WHEN, "last_updated_at": WHEN}
TASK |= dict.fromkeys(("percent_complete", "file_name", "description", "output_summary"))
EVENT = {"event_id": "e", "agent_task_id": "t", "event_type": 6, "created_at": WHEN, "status": 1}
EVENT |= {"content": "lake build", "file_path": None, "explanation": None}


def archive(files):
    with io.BytesIO() as data:
        with tarfile.open(fileobj=data, mode="w:gz") as tar:
            for name, text in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(text.encode())
                tar.addfile(member, io.BytesIO(text.encode()))
        return data.getvalue()


class Service(BaseHTTPRequestHandler):
    def do_GET(self):
        task = TASK | {"status": self.server.status}
        self.answer(
            {
                "/version": {},
                "/project/p": PROJECT,
                "/project/p/tasks": {"agent_tasks": [task]},
                "/project/p/result": archive({"x/Solution.lean": PROOF, "x/run.sh": ""}),
                "/task/t": task,
                "/task/t/events": {"events": [EVENT]},
            }[self.path.partition("?")[0]]
        )

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if self.path == "/task/t/cancel":
            self.server.status = "CANCELED"
            self.answer(TASK | {"status": "CANCELED"})
        else:
            head = f"Content-Type: {self.headers['Content-Type']}\n\n".encode()
            upload = email.message_from_bytes(head + body).get_payload(1).get_payload(decode=True)
            with tarfile.open(fileobj=io.BytesIO(upload)) as tar:
                self.server.uploads.append({m.name: tar.extractfile(m).read() for m in tar})
            self.answer(PROJECT)

    def answer(self, value):
        self.send_response(self.server.code)
        self.end_headers()
        self.wfile.write(value if isinstance(value, bytes) else json.dumps(value).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def service(namespace):
    with serving(namespace.listener(), Service) as server:
        server.status, server.code, server.uploads = "COMPLETE", 200, []
        yield server


@pytest.fixture
def prover(service, tmp_path, monkeypatch):
    """The SDK has no setting for its address, so Python changes it on starting."""
    patch = f"import aristotlelib; aristotlelib.api_request.BASE_URL = {service.url!r}"
    folder = write(tmp_path / "patch/sitecustomize.py", patch).parent
    monkeypatch.setenv("PYTHONPATH", str(folder))
    return AristotleProver(cost_per_task=3, env=["PYTHONPATH"], read=[folder])


async def reported(job):
    await until(lambda: said(job.trace, "tool_call"))


async def test_an_interrupted_task_is_taken_up_again_and_paid_once(prover, service, offline_job):
    job, service.status = offline_job, "IN_PROGRESS"
    working = asyncio.create_task(prover.work(job))
    await reported(job)
    working.cancel()
    await asyncio.wait([working])
    assert service.status == "IN_PROGRESS"

    service.status = "COMPLETE"
    await prover.work(job)
    [upload] = service.uploads
    assert upload.keys() == {"Solution.lean", "lakefile.toml", "lean-toolchain"}
    assert upload["Solution.lean"].decode() == CHALLENGE.source
    assert job.solution.read_text() == PROOF
    assert not (job.workspace / "run.sh").exists()
    assert {call.kind for call in await rows(job.trace, ToolCall)} == {"bash"}
    assert (job.trace.cost_usd, job.trace.cost_complete) == (3, True)


async def test_the_deadline_cancels_the_task(prover, service, offline_job):
    service.status = "IN_PROGRESS"
    working = asyncio.create_task(prover.work(replace(offline_job, deadline=time.monotonic())))
    await reported(offline_job)
    working.cancel()
    await asyncio.wait([working])
    assert service.status == "CANCELED"


async def test_a_refused_key_is_bad_input_and_a_failed_task_a_fault(prover, service, offline_job):
    service.code = 401
    with pytest.raises(BadInput, match="refuses the key"):
        await prover.work(offline_job)
    assert offline_job.trace.spent == 0
    service.code, service.status = 200, "FAILED"
    with pytest.raises(Fault, match="FAILED"):
        await prover.work(offline_job)
