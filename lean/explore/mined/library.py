"""What a run explores of a library, and what it leaves out."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

#: How many names are told for each reason.
_TOLD = 8


@dataclass(frozen=True)
class Library:
    explored: tuple[str, ...]
    #: Each name with its reason.
    left_out: tuple[tuple[str, str], ...]
    #: Names in the agenda that nothing imported has.
    unknown: tuple[str, ...]
    #: The full names that the library has in the namespaces of the laws.
    taken: frozenset[str]

    @classmethod
    def read(cls, found: Mapping[str, Any]) -> "Library":
        left_out = tuple((name, reason) for name, reason in found["leftOut"])
        # A question mark may only end the sentence, so such a name was also tried without it.
        unknown = tuple(it for it in found["unknown"] if not it.endswith(("?", "!", "'s")))
        return cls(tuple(found["explored"]), left_out, unknown, frozenset(found["taken"]))

    def report(self) -> Iterator[str]:
        for name in self.unknown:
            yield f"warning: Agenda.md names `{name}`, which Theory.lean does not import"
        if self.explored:
            yield f"exploring {_listed(self.explored)}"
        by_reason = defaultdict(list)
        for name, reason in self.left_out:
            by_reason[reason].append(name)
        for reason, names in by_reason.items():
            more = f" and {len(names) - _TOLD} more" * (len(names) > _TOLD)
            yield f"leaving out what {reason}: {_listed(names[:_TOLD])}{more}"


def _listed(names: Sequence[str]) -> str:
    """Each namespace once: `List.{take, drop}`."""
    members = defaultdict(list)
    for space, dot, last in (name.rpartition(".") for name in names):
        members[space + dot].append(last)
    return ", ".join(
        f"{space}{{{', '.join(each)}}}" if space and each[1:] else space + ", ".join(each)
        for space, each in members.items()
    )
