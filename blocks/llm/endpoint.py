"""A server that speaks the Messages API: its client, its limit, and what its failures mean."""

import asyncio
import weakref
from dataclasses import dataclass, field

import anthropic

from lean.errors import BadInput

_SHORTEST_SECRET = 6
_slots: weakref.WeakKeyDictionary[asyncio.AbstractEventLoop, dict[int, asyncio.Semaphore]] = (
    weakref.WeakKeyDictionary()
)


class Passing(Exception):
    """A failure after which the same request may succeed."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Invalid(BadInput):
    """The server will never take this request. A shorter conversation may be taken."""


@dataclass(frozen=True)
class Endpoint:
    api_key: str | None = field(repr=False)
    base_url: str | None = field(repr=False)
    max_calls: int

    @property
    def slots(self) -> asyncio.Semaphore:
        """One limit for all provers and theorists of the process."""
        shared = _slots.setdefault(asyncio.get_running_loop(), {})
        return shared.setdefault(self.max_calls, asyncio.Semaphore(self.max_calls))

    def client(self, retries: int = 0) -> anthropic.AsyncAnthropic:
        """By default it does not retry, because each try is to be admitted and recorded."""
        if self.api_key and not (self.api_key.isascii() and self.api_key.isprintable()):
            raise BadInput("The API key holds a character that no key has. Copy it again.")
        if self.base_url and not self.base_url.startswith(("http://", "https://")):
            raise BadInput("ANTHROPIC_BASE_URL must start with http:// or https://.")
        try:
            client = anthropic.AsyncAnthropic(
                api_key=self.api_key, base_url=self.base_url, max_retries=retries
            )
        except anthropic.AnthropicError as error:
            raise BadInput(f"Claude's credentials cannot be read: {error}") from None
        if not (client.api_key or client.auth_token or client.credentials):
            raise BadInput("Claude needs an API key. Set ANTHROPIC_API_KEY.")
        return client

    async def preflight(self, model: str) -> dict[str, str]:
        async with self.client(retries=2) as client:
            try:
                await client.models.retrieve(model, timeout=30)
            except (anthropic.AuthenticationError, anthropic.CredentialsError) as error:
                raise failure(error, client) from None
            except anthropic.APIConnectionError:
                address = client.base_url.netloc.decode()
                raise BadInput(
                    f"Cannot reach {address}. Check the network and ANTHROPIC_BASE_URL."
                ) from None
            except anthropic.APIError:
                # Gateways and local servers need not describe their models.
                pass
        return {"anthropic": anthropic.__version__}


def failure(error: Exception, client: anthropic.AsyncAnthropic) -> Passing | BadInput:
    """What `error` means, in one line without the key: a server may echo it."""
    said = _message(error)
    for secret in f"{client.api_key or ''} {client.auth_token or ''}".split():
        # A placeholder for a local server, such as `x`, would only garble the message.
        said = said.replace(secret, "[key]") if len(secret) >= _SHORTEST_SECRET else said
    said = " ".join(said.split())[:400].rstrip(".")
    if isinstance(error, anthropic.AuthenticationError | anthropic.CredentialsError):
        return BadInput(f"The API key was refused ({said}). Check ANTHROPIC_API_KEY.")
    if not isinstance(error, anthropic.APIStatusError):
        return Passing(f"{type(error).__name__}: {said}")
    status = error.status_code
    if status in (400, 413, 422):
        return Invalid(f"The API refuses the request ({status}: {said}). See docs/claude.md.")
    if 300 <= status < 500 and status not in (408, 409, 429, 499):
        return BadInput(
            f"The API refuses the call ({status}: {said}). "
            "Check the model's name, the account and ANTHROPIC_BASE_URL."
        )
    if status == 200:
        return Passing(f"in mid-stream: {said}")
    wait = error.response.headers.get("retry-after", "")
    return Passing(f"{status}: {said}", float(wait) if wait.isdecimal() else None)


def _message(error: Exception) -> str:
    match getattr(error, "body", None):
        case {"error": {"message": str(message)}}:
            return message
    return str(error)
