"""FormalQualBench's published figures. They are shown beside a sweep's, and never stored."""

import tomllib
from importlib import resources

from pydantic import BaseModel


class Agent(BaseModel):
    name: str
    solved: int
    #: Dollars and time are averages per solve.
    cost: float | None = None
    time: str
    bash: int
    mcp: int

    @property
    def label(self) -> str:
        return f"{self.name} (published)"


class Published(BaseModel):
    problems: int
    agents: list[Agent]
    solvers: dict[str, int]


def formalqualbench() -> Published:
    text = resources.files(__package__).joinpath("published.toml").read_text(encoding="utf-8")
    return Published(**tomllib.loads(text))
