"""The scripted server refuses what the real API refuses, so that tests against it can fail."""

import anthropic
import pytest

from tests.messages.script import say
from tests.messages.server import KEY, MessagesServer

USER = {"role": "user", "content": "Hello"}
CALL = {"type": "tool_use", "id": "toolu_1", "name": "check", "input": {}}
RESULT = {"type": "tool_result", "tool_use_id": "toolu_1", "content": "ok"}
TEXT = {"type": "text", "text": "Hm."}


def exchange(said, answered):
    turns = [{"role": "assistant", "content": said}, {"role": "user", "content": answered}]
    return {"messages": [USER, *turns]}


@pytest.mark.parametrize(
    ("change", "objection"),
    [
        (exchange([CALL], [TEXT]), "needs one tool_result"),
        (exchange([TEXT], [RESULT]), "needs one tool_result"),
        (exchange([CALL], [TEXT, RESULT]), "must come first"),
        (exchange([], [TEXT]), "content"),
        (exchange([TEXT | {"text": " "}], [TEXT]), "non-whitespace"),
        (exchange([{"type": "thinking", "thinking": "", "signature": ""}, TEXT], [TEXT]), "signat"),
        (exchange([TEXT | {"cache_control": {"type": "ephemeral"}}] * 5, [TEXT]), "maximum of 4"),
        ({"messages": [USER, {"role": "assistant", "content": "{"}]}, "prefill"),
        ({"thinking": {"type": "adaptive"}, "tool_choice": {"type": "any"}}, "tool_choice"),
        ({"output_config": {"format": {"schema": {"type": "object"}}}}, "additionalProperties"),
        ({"extra_body": {"temperature": 0}}, "temperature"),
    ],
)
def test_invalid_requests_are_refused(change, objection):
    valid = {"model": "m", "max_tokens": 10, **exchange([CALL], [RESULT, TEXT])}
    with MessagesServer([say("Hi.")]) as server:
        with anthropic.Anthropic(api_key=KEY, base_url=server.url) as client:
            assert client.messages.create(**valid).content[0].text == "Hi."
            with pytest.raises(anthropic.BadRequestError, match=objection):
                client.messages.create(**valid | change)
        assert objection in server.problems.pop()
