"""A store as a Prefect block, for workers that get its keys from the server."""

import asyncio
from typing import cast

from prefect.blocks.core import Block
from pydantic import ConfigDict, Field, SecretStr

from blocks.settings import Settings
from lean.errors import BadInput
from warehouse.store.access import Access
from warehouse.store.store import BLOCK, Store, open_store


class StoreBlock(Block):
    """Where theorymill keeps proofs, transcripts and records: a folder or an S3 bucket."""

    model_config = ConfigDict(extra="forbid")

    _block_type_name = "Theorymill Store"

    location: str = Field(description="A folder, or s3://bucket/prefix.")
    endpoint_url: str | None = Field(None, description="For an S3 service other than AWS.")
    region: str | None = Field(None, description="By default AWS_DEFAULT_REGION.")
    access_key_id: str | None = Field(None, description="By default AWS_ACCESS_KEY_ID.")
    secret_access_key: SecretStr | None = Field(
        None, description="By default AWS_SECRET_ACCESS_KEY."
    )

    def open(self) -> Store:
        secret = self.secret_access_key.get_secret_value() if self.secret_access_key else None
        # A field that was cleared in the form arrives as an empty string.
        given = (self.endpoint_url, self.region, self.access_key_id, secret)
        return open_store(self.location, Access(*(value or None for value in given)))


async def find_store(location: str | None = None) -> Store:
    """Open a folder, `s3://bucket/prefix` or `block:NAME`; by default the configured store."""
    location = location or Settings().store_location
    if not location.startswith(BLOCK):
        return await asyncio.to_thread(open_store, location)
    name = location.removeprefix(BLOCK)
    try:
        block = cast(StoreBlock, await StoreBlock.aload(name))
    except ValueError as error:
        raise BadInput(
            f'There is no "Theorymill Store" block named {name!r}. Create it in the Prefect UI.'
        ) from error
    return await asyncio.to_thread(block.open)
