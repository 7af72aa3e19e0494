"""How to reach an S3 service."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Access:
    """What is left out comes from the standard `AWS_*` variables and files."""

    endpoint_url: str | None = None
    region: str | None = None
    key_id: str | None = None
    secret: str | None = field(default=None, repr=False)
