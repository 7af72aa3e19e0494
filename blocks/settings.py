"""What the `THEORYMILL_*` variables configure."""

import os
from pathlib import Path

import platformdirs
from pydantic import Field, PositiveInt, ValidationError, field_validator
from pydantic_settings import BaseSettings, SettingsConfigDict

from lean.errors import BadInput


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="THEORYMILL_", env_ignore_empty=True)

    #: Holds the default store, the warehouse and the embedded Prefect data.
    home: Path = Field(default_factory=lambda: platformdirs.user_data_path("theorymill"))
    #: A folder, or `s3://bucket/prefix`.
    store: str | None = None
    #: How many warm Lean workers a run keeps.
    workers: PositiveInt = min(os.cpu_count() or 1, 4)
    #: The most anonymous memory that one Lean process may take.
    lean_memory_mb: PositiveInt = 8192

    def __init__(self) -> None:
        try:
            super().__init__()
        except ValidationError as error:
            first = error.errors()[0]
            raise BadInput(f"THEORYMILL_{str(first['loc'][0]).upper()}: {first['msg']}.") from None

    @field_validator("home")
    @classmethod
    def _absolute(cls, home: Path) -> Path:
        return home.expanduser().resolve()

    @property
    def store_location(self) -> str:
        return self.store or str(self.home / "store")
