"""The block that holds the key to Claude, and the settings that its users share."""

from __future__ import annotations

import os

from prefect.blocks.core import Block
from prefect.exceptions import PrefectException
from pydantic import BaseModel, ConfigDict, Field, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from blocks.llm.calls import Effort, Model
from blocks.llm.endpoint import Endpoint
from blocks.llm.prices import price_of
from lean.errors import BadInput

DEFAULT_MODEL = "claude-opus-5-5"


class _Variables(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="THEORYMILL_", env_ignore_empty=True)

    model: str = DEFAULT_MODEL
    max_calls: PositiveInt = 8
    claude_block: str | None = None


def _variables() -> _Variables:
    try:
        return _Variables()
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"THEORYMILL_{str(first['loc'][0]).upper()}: {first['msg']}.") from None


def default_model() -> str:
    return _variables().model


class Claude(Block):
    """Access to the Messages API. What is left empty is read from the SDK's own variables."""

    _block_type_name = "Theorymill Claude"
    model_config = ConfigDict(extra="forbid", hide_input_in_errors=True)

    api_key: SecretStr | None = Field(None, description="By default, ANTHROPIC_API_KEY.")
    base_url: str | None = Field(None, description="By default, ANTHROPIC_BASE_URL.")

    async def model(self, name: str, effort: Effort = "high") -> Model:
        """Raises `BadInput` if the model has no price."""
        variables = _variables()
        price = price_of(name)
        saved = await _saved(variables.claude_block) if not self.api_key else Claude()
        secret = self.api_key or saved.api_key
        key = secret.get_secret_value() if secret else os.environ.get("ANTHROPIC_API_KEY", "")
        base_url = self.base_url or saved.base_url or os.environ.get("ANTHROPIC_BASE_URL")
        endpoint = Endpoint(key.strip() or None, base_url or None, variables.max_calls)
        return Model(endpoint, name, price, effort)


async def _saved(name: str | None) -> Claude:
    if name is None:
        return Claude()
    try:
        return await Claude.aload(name)
    except (ValueError, PrefectException) as error:
        raise BadInput(
            f"THEORYMILL_CLAUDE_BLOCK names no saved block ({error}). Save it, or unset this."
        ) from None


class UsesClaude(BaseModel):
    """The fields of a prover or theorist that asks Claude."""

    # The resolved name is part of a prover's identity, so a sweep never mixes two models.
    model: str = Field(default_factory=default_model, description="By default, THEORYMILL_MODEL.")
    effort: Effort = "high"
    claude: Claude | None = Field(None, description="By default, the SDK's own variables.")

    async def connect(self, model: str | None = None) -> Model:
        """This block's model, or another one through the same key."""
        return await (self.claude or Claude()).model(model or self.model, self.effort)

    async def check_access(self, model: str | None = None) -> dict[str, str]:
        """What `preflight` does: the price, the key and the address, all checked for free."""
        connected = await self.connect(model)
        return await connected.endpoint.preflight(connected.name)
