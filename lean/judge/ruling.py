"""What a ruling found, and the verdict that records it."""

from __future__ import annotations

import difflib
import re
from dataclasses import dataclass

from lean.judge.case import Case
from lean.judge.process import Response
from lean.judge.sources import MAX_TOTAL_BYTES, Sources
from lean.judge.verdict import Claim, Declared, Reason, Verdict
from lean.syntax.source import MAX_SOURCE_BYTES


@dataclass(frozen=True)
class Ruling:
    reason: Reason
    detail: str
    claim: Claim = "proof"
    axioms: tuple[str, ...] = ()
    illegal: tuple[str, ...] = ()
    declared: tuple[Declared, ...] = ()
    metaprograms: bool | None = None

    def verdict(self, case: Case, judge: str, version: str, timings: dict[str, float]) -> Verdict:
        return Verdict(
            self.reason,
            printable(self.detail),
            self.claim,
            self.axioms,
            challenge_hash=case.digest,
            solution_hash=case.offered.digest,
            lean_version=case.project.toolchain.version,
            judge=judge,
            judge_version=version,
            sandbox=case.project.sandbox.name,
            timings=timings,
            declared=self.declared,
            illegal=self.illegal,
            metaprograms=self.metaprograms,
            as_written=not case.challenge.definitions or case.challenge.has_blanks,
        )


def unreadable(sources: Sources) -> Ruling | None:
    """Why the files are not even handed to Lean."""
    if sources.too_large:
        limits = f"{MAX_SOURCE_BYTES >> 20} MiB a file and {MAX_TOTAL_BYTES >> 20} MiB in all"
        return Ruling("resource_limit", f"The text is over the limit of {limits}.")
    if module := sources.undecodable:
        return Ruling("build_failed", f"{module.path} is not UTF-8 text. Save it as UTF-8.")
    return None


def ruling(case: Case, checked: Response, elaborated: Response) -> Ruling:
    """The checker decides. What the elaborator says only adds to the explanation."""
    fields, challenge = checked.fields, case.challenge
    reason, detail, refuted = fields["reason"], fields["detail"], fields.get("refuted")
    if reason == "missing_theorem":
        detail += _near_miss(detail, elaborated.fields.get("theorems"))
    elif reason == "ok" and (used := sorted({*fields["axioms"]} & {*challenge.assumed})):
        detail = f"It holds if these do: {', '.join(used)}."
    left_open = challenge.targets if refuted else ()
    written = elaborated.fields["declared"] if case.whole and reason == "ok" else ()
    return Ruling(
        reason,
        f"It refutes `{refuted}`." if refuted and reason == "ok" else detail,
        "disproof" if refuted else "proof",
        tuple(sorted(fields.get("axioms", ()))),
        tuple(sorted(fields.get("illegal", ()))),
        tuple(
            Declared(name, is_theorem, tuple(uses))
            for name, is_theorem, uses in written
            if name not in left_open
        ),
    )


def _near_miss(detail: str, theorems: object) -> str:
    wanted = detail.partition("`")[2].rpartition("`")[0]
    listed = theorems[:2000] if isinstance(theorems, list) else []
    names = sorted(name for name in listed if isinstance(name, str) and len(name) < 200)
    last = wanted.rpartition(".")[2]
    alike = [name for name in names if name.rpartition(".")[2] == last]
    alike = alike or difflib.get_close_matches(wanted, names, 1)
    return f" It has `{alike[0]}`: check spelling, namespace and visibility." if alike else ""


def printable(detail: str) -> str:
    """Without what would act on a terminal, or could not be stored as UTF-8."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", "\ufffd", detail[:10_000])
