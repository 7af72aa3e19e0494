"""What a user asks of a construction, checked before anything is started or spent."""

import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel, Field, PositiveInt, ValidationError

from blocks.provers.prover import Prover
from blocks.settings import Settings
from blocks.theorists.theorist import Theorist
from flows.duration import seconds
from flows.provers import Tables
from flows.runs import DEFAULT_CAP, sandbox_for
from flows.sweep.config import Kernels
from flows.sweep.contestant import Contestant
from flows.theory.folder import Folder, Seed
from flows.theory.model.policy import Policy
from flows.theory.steps.proving import Allowance, Provers
from lean.errors import BadInput, Fault
from lean.judge import comparator
from lean.runtime.process import NO_SANDBOX, Sandbox
from lean.syntax.challenge import digest

_THEORISTS = {
    "symbolic": "blocks.theorists.symbolic:SymbolicTheorist",
    "claude": "blocks.theorists.claude:ClaudeTheorist",
}
#: The shares of the cap that one attempt may take, so that no hopeless problem takes it all.
_LEMMA_SHARE = 0.25
_MAIN_THEOREM_SHARE = 0.5


class Request(BaseModel):
    """The parameters of the `construct` flow."""

    folder: Path
    theorist: str = "symbolic"
    provers: list[str] | None = None
    main_every: PositiveInt = 10
    refresh_every: PositiveInt = 5
    max_theorems: int | None = Field(None, ge=0)
    max_time: str | None = None
    max_cost: float | None = Field(None, ge=0, allow_inf_nan=False)
    run_cost: float | None = Field(None, ge=0, allow_inf_nan=False)
    attempt_time: str = "10m"
    session_time: str = "1h"
    parallel: PositiveInt | None = None
    no_sandbox: bool = False
    config: Path | None = None

    @classmethod
    def of(cls, **parameters: object) -> "Request":
        try:
            request = cls.model_validate(parameters)
        except ValidationError as error:
            first = error.errors()[0]
            option = str(first["loc"][0]).replace("_", "-").replace("provers", "prover")
            raise BadInput(f"--{option} {first['input']}: {first['msg']}.") from None
        for duration in (request.max_time, request.attempt_time, request.session_time):
            if duration is not None:
                seconds(duration)
        tables = Tables.read(request.config, request.folder)
        tables.check(request.theorist, "--theorist")
        for name in request.prover_names:
            tables.check(name)
        return request

    @property
    def prover_names(self) -> list[str]:
        """The symbolic prover goes first, so that money goes only where it is needed."""
        return list(dict.fromkeys(["symbolic", *(self.provers or ())]))

    @property
    def symbolic(self) -> bool:
        return {self.theorist, *self.prover_names} == {"symbolic"}

    def kernels(self) -> Kernels:
        """Further kernels that must accept each theorem. They are seen to be installed."""
        if kernels := Tables.read(self.config, self.folder).kernels:
            comparator.find(kernels=kernels)
        return kernels

    def cap(self, spent: float) -> float:
        """For the theory's spending in all its runs, given what earlier ones spent."""
        caps = (self.max_cost, None if self.run_cost is None else spent + self.run_cost)
        return min((cap for cap in caps if cap is not None), default=DEFAULT_CAP)

    def seeds(self) -> dict[str, Seed]:
        """By key. Another theorist gets another try at those in prose."""
        seeds = Folder.at(self.folder).seeds()
        return {digest(self.theorist + seed.text)[:16]: seed for seed in seeds}

    def policy(self, seeds: tuple[str, ...], paid: bool) -> Policy:
        parallel = self.parallel or (Settings().workers if self.symbolic else 4)
        return Policy(self.main_every, self.refresh_every, self.max_theorems, parallel, seeds, paid)

    async def crew(self) -> "Crew":
        tables = Tables.read(self.config, self.folder)
        asked = tables.named(self.theorist, "--theorist")
        named = [tables.named(name) for name in self.prover_names]
        theorist = _theorist(asked)
        versions = await theorist.preflight()
        for each in named:
            versions |= await each.preflight()
        provers = {each.name: each.prover.in_theory() for each in named}
        uncapped = (each for each in (asked, *named) if each.kind == "command")
        return Crew(
            self,
            theorist,
            provers,
            versions,
            {each.name: each.prompts for each in (asked, *named) if each.prompts},
            tuple(dict.fromkeys(each.name for each in uncapped if not each.prover.paid)),
        )


def _theorist(named: Contestant) -> Theorist:
    """Configured by the keys of a prover's table, as far as they bear on a theorist."""
    if named.kind in _THEORISTS:
        kind: type[Theorist] = pkgutil.resolve_name(_THEORISTS[named.kind])
        shared = kind.model_fields.keys() & type(named.prover).model_fields.keys()
        return kind(**{key: getattr(named.prover, key) for key in shared})
    # Here, so that a symbolic run does not wait for their import.
    from blocks.provers.external.runner import Harness
    from blocks.theorists.agent import AgentTheorist

    if isinstance(named.prover, Harness) and named.prover.answers:
        return AgentTheorist.of(named.prover)
    raise BadInput(
        f"--theorist {named.name}: {named.kind} only proves. Choose symbolic, claude, "
        "claude-code, codex, opencode or a command."
    )


@dataclass(frozen=True)
class Crew:
    request: Request
    theorist: Theorist
    chain: dict[str, Prover]
    versions: dict[str, str]
    #: By name, the folders of prompts that tables give in place of the theory's.
    prompts: dict[str, Path]
    #: The names of the commands whose spending cannot be seen.
    uncapped: tuple[str, ...]

    @property
    def paid(self) -> bool:
        return self.theorist.paid or any(prover.paid for prover in self.chain.values())

    def provers(self) -> Provers:
        # Of the cap that the user named: earlier runs' spending does not enlarge a share.
        request, cap = self.request, self.request.cap(spent=0)
        # Under a small cap a share would be less than one call, and every attempt a strike.
        lemma, main = (max(cap * share, 2.0) for share in (_LEMMA_SHARE, _MAIN_THEOREM_SHARE))
        return Provers(
            self.chain,
            Allowance(seconds(request.attempt_time), lemma),
            Allowance(seconds(request.session_time), main),
            self.prompts,
        )


async def sandbox_of(request: Request, warn: Callable[[str], None]) -> Sandbox:
    """Only where no model writes any Lean may a run go on without the sandbox unasked."""
    try:
        return await sandbox_for(request.no_sandbox)
    except (BadInput, Fault) as missing:
        if not request.symbolic:
            raise
        warn(f"warning: going on without a sandbox, as no model writes code here. {missing}")
        return NO_SANDBOX
