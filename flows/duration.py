"""Durations as people write them."""

import re

from lean.errors import BadInput

_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1}
_PART = r"(\d+(?:\.\d+)?)\s*([dhms])\s*"


def seconds(duration: str | float) -> float:
    """Read `90`, `45s`, `2m` or `1h30m`."""
    text = str(duration).strip().lower()
    if text[-1:].isdigit() and not re.search("[dhms]", text):
        text += "s"
    if re.fullmatch(f"(?:{_PART})+", text):
        total = sum(float(amount) * _UNITS[unit] for amount, unit in re.findall(_PART, text))
        if total > 0:
            return total
    raise BadInput(f"{duration!r} is not a positive duration. Write it like 45s, 2m or 1h30m.")
