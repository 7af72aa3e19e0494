"""The published fixes of Lean's soundness, and which of them a toolchain lacks."""

import re

#: The pull requests of leanprover/lean4, by the release from which Lean has them. `docs/judge.md`
#: has the sources.
FIXES = {
    "4.32.2": (14498, 14577),
    "4.33.1": (14582, 14806, 14807, 14808, 14838),
    "4.34.1": (15241, 15288, 15289),
}


def _order(version: str) -> tuple[list[int], bool]:
    """A release candidate or a nightly comes before its release."""
    release, _, suffix = version.partition("-")
    return [int(number) for number in re.findall(r"\d+", release)], not suffix


def missing_fixes(version: str) -> list[str]:
    return [release for release in FIXES if _order(version) < _order(release)]


def caveat(version: str) -> str:
    if not (releases := missing_fixes(version)):
        return f"Lean {version} has the published soundness fixes up to {[*FIXES][-1]}"
    listed = (f"{each} ({', '.join(f'#{it}' for it in FIXES[each])})" for each in releases)
    return f"Lean {version} lacks the soundness fixes of {' and '.join(listed)}"
