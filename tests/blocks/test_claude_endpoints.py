"""Servers that only come close to the Messages API."""

import asyncio
import contextlib
import json

import pytest

from blocks.claude import Claude
from blocks.llm.calls import Request
from lean.errors import BadInput
from warehouse.records import LlmCall

HELLO = Request("tester", "hash", "Be brief.", [{"role": "user", "content": "Hello"}])
TEXT = {"type": "text", "text": "Hi."}
USAGE = {"input_tokens": 100, "output_tokens": 10}
START = {"type": "message_start", "message": {"role": "assistant", "content": []}}
COUNTED = START | {"message": START["message"] | {"usage": USAGE}}
BLOCK = [
    {"type": "content_block_start", "index": 0, "content_block": TEXT | {"text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": TEXT | {"type": "text_delta"}},
]
END = {"type": "message_delta", "delta": {"stop_reason": "end_turn"}}
STOP = {"type": "message_stop"}
SSE = "text/event-stream"


def stream(*events):
    return "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)


@contextlib.asynccontextmanager
async def model_that_sends(kind, body):
    """It hangs up on all but POST, and never closes a stream."""

    async def handle(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(ConnectionError):
            if (await reader.readline()).startswith(b"POST"):
                length = "" if kind == SSE else f"content-length: {len(body)}\r\n"
                head = f"HTTP/1.1 200 OK\r\ncontent-type: {kind}\r\n{length}\r\n"
                writer.write((head + body).encode())
                await reader.read()

    async with await asyncio.start_server(handle, "127.0.0.1") as server, asyncio.timeout(120):
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        yield await Claude(api_key="dummy-key", base_url=url).model("claude-opus-5-5")


@pytest.mark.parametrize(
    ("kind", "body", "counted"),
    [
        (SSE, stream(COUNTED, *BLOCK, END | {"usage": USAGE}, STOP), True),
        (SSE, stream(COUNTED, *BLOCK, STOP), True),
        (SSE, stream(COUNTED, *BLOCK, END | {"usage": USAGE}, {"type": "error"}), True),
        (SSE, stream({"type": "greeting"}, START, *BLOCK, END, STOP), False),
        ("application/json", stream(COUNTED, *BLOCK, END | {"usage": USAGE}, STOP), True),
        ("application/json", json.dumps({"content": [TEXT], "usage": USAGE}), True),
        ("application/json", json.dumps({"content": [TEXT]}), False),
    ],
    ids=["bare", "no reason", "late error", "no usage", "mislabelled", "whole", "whole, no usage"],
)
async def test_a_reply_is_taken_once_and_always_counts_against_the_cap(trace, kind, body, counted):
    async with model_that_sends(kind, body) as model:
        reply = await model.reply(trace, HELLO)
    assert (reply.text, reply.complete) == ("Hi.", True)
    [row] = await trace.recorder.rows(LlmCall)
    assert trace.meter.spent == row.cost_usd > 0
    assert trace.cost_complete == counted
    assert ((row.input_tokens, row.output_tokens) == (100, 10)) == counted


async def test_a_web_page_is_bad_input_at_once_and_a_server_need_not_answer_get(trace):
    async with model_that_sends("text/html", "<p>Sign in, dummy-key</p>") as model:
        assert await model.endpoint.preflight(model.name)
        with pytest.raises(BadInput, match=r"no message .<p>Sign in, \[key\]"):
            await model.reply(trace, HELLO)
    assert len(await trace.recorder.rows(LlmCall)) == 1


async def test_an_address_that_is_no_url_is_bad_input():
    model = await Claude(api_key="dummy-key", base_url="http://127.0.0.1:port").model(
        "claude-opus-5"
    )
    with pytest.raises(BadInput, match="not a URL"):
        await model.endpoint.preflight(model.name)
