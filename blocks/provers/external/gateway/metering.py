"""Passes an agent's model calls on with the real key, records each, and keeps them to the cap."""

import asyncio
import json
import secrets
import time
from collections.abc import AsyncIterator, Callable, Mapping

import httpx

from blocks.llm.prices import Price
from blocks.meter import OverBudget
from blocks.provers.external.failures import api_failure
from blocks.provers.external.gateway import apis
from blocks.provers.external.gateway.apis import Api, Upstream, Usage
from blocks.provers.external.gateway.exchange import Exchange, Refusal, end_to_end
from blocks.provers.external.parser import Json, json_object, model_call
from blocks.provers.external.transcript import Scribe
from lean.errors import BadInput
from warehouse.records import LlmCall

#: Failures that are not the request's doing.
_NOT_ITS_FAULT = (401, 402, 403, 408, 429)


class Metering:
    """For one round. Its token is good for nothing else."""

    def __init__(
        self,
        upstreams: Mapping[Api, Upstream],
        price: Callable[[str], Price | None],
        scribe: Scribe,
        client: httpx.AsyncClient,
    ) -> None:
        self.token = f"theorymill-{secrets.token_hex(16)}"
        self._upstreams, self._price, self._scribe, self._client = upstreams, price, scribe, client
        self._meter = scribe.trace.meter
        #: The calls under way, and the most that each can cost.
        self._reserved: dict[object, float] = {}
        self._changed = asyncio.Condition()
        self._closed = False
        #: Since when no call is served, and why.
        self.stopped: tuple[float, OverBudget | BadInput] | None = None
        #: Why the last call failed, if the agent is not to blame.
        self.failure: Exception | None = None
        #: Why calls were refused, as long as the user may be to blame: none has been served.
        self.unserved: BadInput | None = None
        self._served = False
        #: Whether the usage of every call is known.
        self.complete = True

    async def serve(self, exchange: Exchange) -> None:
        path, headers = exchange.target.partition("?")[0], exchange.headers
        given = headers.get("x-api-key"), headers.get("authorization", "").rpartition(" ")[2]
        if self.token not in given:
            raise Refusal(401, "The key is not this attempt's. Use the one in the environment.")
        match exchange.method, path:
            case "POST", _ if path in apis.METERED:
                await self._call(exchange, self._upstream(apis.METERED[path]), path)
            case ("POST", apis.COUNT_TOKENS) | ("GET", apis.MODELS):
                anthropic = path == apis.COUNT_TOKENS or "anthropic-version" in headers
                upstream = self._upstream("anthropic" if anthropic else "openai")
                if path == apis.COUNT_TOKENS:
                    _checked(exchange.body)
                await self._relay(exchange, upstream, exchange.body, Usage(upstream.api))
                exchange.end()
            case _:
                raise Refusal(404, f"{path[:200]} is not served. Use {', '.join(apis.METERED)}.")

    async def settle(self) -> None:
        """The agent has ended. Start no further call, and hear out those that are paid for."""
        self._closed = True
        async with self._changed:
            await self._changed.wait_for(lambda: not self._reserved)

    def _upstream(self, api: Api) -> Upstream:
        if api not in self._upstreams:
            raise self._unservable(f"It has no key for this API. Set {api.upper()}_API_KEY.")
        return self._upstreams[api]

    def _unservable(self, message: str) -> Refusal:
        if not self._served:
            self.unserved = BadInput(f"The gateway served none of the agent's calls. {message}")
        return Refusal(400, message)

    async def _call(self, exchange: Exchange, upstream: Upstream, path: str) -> None:
        request, body = _checked(exchange.body), exchange.body
        model = str(request.get("model"))[:200]
        price = self._price(model)
        if price is None:
            raise self._unservable(
                f"The model {model!r} has no known price, so no cap could hold. Add `price` to "
                "the prover."
            )
        options = request.get("stream_options")
        options = options if isinstance(options, dict) else {}
        # This API alone reports the usage of a stream only when it is asked to.
        unasked = path == apis.CHAT and bool(request.get("stream"))
        unasked = unasked and options.get("include_usage") is not True
        if unasked:
            request["stream_options"] = options | {"include_usage": True}
            body = json.dumps(request).encode()
        await self._admit(call := object(), apis.at_most(request, len(body), price))
        self._served, self.unserved = True, None
        usage, started, free = Usage(upstream.api), time.monotonic(), False
        begun = self._scribe.calling(model)
        try:
            status = await self._relay(exchange, upstream, body, usage, hide_usage=unasked)
            free = status >= 300
            if not (free or usage.final or usage.error) and usage.stop_reason:
                blind = f"The API reports no usage for {model}, so no cap can hold. Use another."
                self.stopped = time.monotonic(), BadInput(blind)
            elif free or not usage.final:
                usage.error = usage.error or f"status {status} without a whole reply"
            blameless = not free or status in _NOT_ITS_FAULT or status >= 500
            self._failed(status, usage.error if blameless else None)
        except httpx.HTTPError as error:
            free = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError)
            usage.error = f"{type(error).__name__}: {error}"
            self._failed(None, usage.error)
            raise
        except asyncio.CancelledError:
            usage.error = "cancelled"
            raise
        finally:
            self.complete &= free or usage.final
            row = _row(model, price, usage, free, time.monotonic() - started)
            try:
                await asyncio.shield(self._scribe.called(row, begun))
            finally:
                async with self._changed:
                    del self._reserved[call]
                    self._changed.notify_all()
        exchange.end()

    async def _admit(self, call: object, most: float) -> None:
        """A call waits while those under way could reach the cap, so that only one can pass it."""

        def decided() -> bool:
            return not self._reserved or sum(self._reserved.values()) < self._meter.left

        async with self._changed:
            await self._changed.wait_for(decided)
            if self.stopped:
                raise Refusal(402, f"No more calls are served: {self.stopped[1]}")
            if self._closed:
                raise Refusal(400, "The round is over.")
            try:
                self._meter.admit()
            except OverBudget as cap:
                self.stopped = time.monotonic(), cap
                raise Refusal(402, f"The cap is reached: {cap}.") from None
            self._reserved[call] = most

    def _failed(self, status: int | None, message: str | None) -> None:
        self.failure = api_failure("the agent", status, message) if message else None

    async def _relay(
        self,
        exchange: Exchange,
        upstream: Upstream,
        body: bytes,
        usage: Usage,
        hide_usage: bool = False,
    ) -> int:
        """The answer is read to its end even if the agent hangs up: the usage comes last."""
        dropped = b"authorization", b"x-api-key", b"accept-encoding", b"content-encoding"
        headers = [*end_to_end(exchange.headers.raw, *dropped), upstream.credential]
        url = upstream.url(exchange.target)
        async with self._client.stream(exchange.method, url, headers=headers, content=body) as got:
            exchange.begin(got.status_code, end_to_end(got.headers.raw, b"content-encoding"))
            if "event-stream" not in got.headers.get("content-type", ""):
                whole = await got.aread()
                if not got.is_success:
                    # An API may quote the key that it refuses.
                    whole = whole.replace(upstream.key.encode(), self.token.encode())
                usage.read(json_object(whole) or {})
                exchange.write(whole)
                return got.status_code
            async for line in _lines(got.aiter_bytes()):
                event = json_object(line[5:]) if line.startswith(b"data:") else None
                usage.read(event or {})
                if not (hide_usage and event and event.get("usage") and not event.get("choices")):
                    exchange.write(line)
            return got.status_code


def _checked(body: bytes) -> Json:
    request = json_object(body)
    if request is None:
        raise Refusal(400, "The request is not a plain JSON object.")
    if extra := apis.beyond_the_model(request):
        raise Refusal(400, f"Only the model is served, and the request asks for {extra}.")
    return request


def _row(model: str, price: Price, usage: Usage, free: bool, seconds: float) -> LlmCall:
    """A request that was sent and never answered may have been billed."""
    row = LlmCall(role="harness", model=model)
    if free or usage.counts is not None:
        row = model_call(model, usage.tokens, price.cost(usage.tokens), usage.stop_reason)
    return row.model_copy(update={"seconds": seconds, "error": usage.error})


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """With their ends, so that together they are the stream as it came."""
    pending = b""
    async for chunk in chunks:
        *whole, pending = (pending + chunk).split(b"\n")
        for line in whole:
            yield line + b"\n"
    yield pending
