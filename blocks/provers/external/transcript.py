"""How an agent's steps reach the trace: without secrets, and bounded in size."""

import re
from collections.abc import Callable, Mapping

from blocks.provers.external.parser import Parsed
from blocks.trace import Trace
from warehouse.records import Entry, LlmCall, ToolCall

MAX_ENTRY_CHARS = 20_000
MAX_ROUND_CHARS = 20_000_000
_MAX_LAST_WORDS = 200_000
#: What an entry takes in the store beside its text.
_ENTRY_OVERHEAD = 100
#: Not `MAX_TOKENS` or `AUTHOR`: their values, replaced in a solution, would break its proof.
_SECRET_NAME = re.compile(
    "(KEYS?|TOKEN|SECRETS?|PASS(WORD|WD|PHRASE)?|CREDENTIALS?|AUTH(ORIZATION)?|HEADERS)(?![A-Z])"
    "|(?<!NO_)PROXY$",
    re.IGNORECASE,
)


def redacted(text: str, variables: Mapping[str, str], *, secrets_only: bool = False) -> str:
    """`text` with `$NAME` in place of each value. A short value would match by chance."""
    for name, value in sorted(variables.items(), key=lambda item: -len(item[1])):
        secret = _SECRET_NAME.search(name)
        if secret or not secrets_only:
            for line in map(str.strip, value.splitlines()):
                if len(line) >= (6 if secret else 8):
                    text = text.replace(line, f"${name}")
    return text


class Scribe:
    """Writes one round's steps to the trace."""

    def __init__(
        self,
        trace: Trace,
        redact: Callable[[str], str],
        role: str = "harness",
        prompt_hash: str | None = None,
    ) -> None:
        self.trace = trace
        self.redact = redact
        self._purpose = {"role": role, "prompt_hash": prompt_hash}
        self._room = MAX_ROUND_CHARS
        self.all_priced = True
        #: What the agent has said since it last used a tool.
        self.last_words = ""

    async def write(self, step: Parsed) -> None:
        if isinstance(step, Entry):
            if step.role == "assistant":
                self.last_words = f"{self.last_words}\n{step.text}"[-_MAX_LAST_WORDS:]
            elif step.role == "tool_call":
                self.last_words = ""
            self.say(step)
        elif isinstance(step, ToolCall):
            self.trace.used(step.model_copy(update={"tool": self._clean(step.tool)}))
        else:
            await self.called(step)

    def calling(self, model: str) -> LlmCall:
        return self.trace.calling(self._own(LlmCall(role="harness", model=model)))

    async def called(self, call: LlmCall, begun: LlmCall | None = None) -> None:
        self.all_priced &= call.cost_usd is not None
        await self.trace.called(self._own(call), begun)

    def _own(self, call: LlmCall) -> LlmCall:
        texts = {"model": call.model, "error": call.error}
        cleaned = {name: text and self._clean(text) for name, text in texts.items()}
        return call.model_copy(update=cleaned | self._purpose)

    def note(self, text: str) -> None:
        """Notes say how a round ended, so they are kept even when the transcript is full."""
        self.trace.say(Entry(role="note", text=self._clean(text)))

    def say(self, entry: Entry) -> None:
        if self._room <= 0:
            return
        text, name = self._clean(entry.text), entry.name and self._clean(entry.name)
        self.trace.say(entry.model_copy(update={"text": text, "name": name}))
        self._room -= len(text) + _ENTRY_OVERHEAD
        if self._room <= 0:
            self.note("The rest of this round's output is left out. Calls are still counted.")

    def _clean(self, text: str) -> str:
        # JSON can carry half of a surrogate pair, which UTF-8 cannot.
        text = self.redact(text).encode(errors="replace").decode()
        if (excess := len(text) - MAX_ENTRY_CHARS) <= 0:
            return text
        half = MAX_ENTRY_CHARS // 2
        return f"{text[:half]}\n[{excess} characters left out]\n{text[-half:]}"
