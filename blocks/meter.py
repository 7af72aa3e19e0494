"""Spending caps."""

from __future__ import annotations

import math


class OverBudget(Exception):
    """A cap is reached, so no further paid call may start."""


class Meter:
    """Dollars spent against a cap. A meter made by `within` also answers to its parent's cap."""

    def __init__(self, cap: float | None, spent: float = 0.0, parent: Meter | None = None) -> None:
        self.cap = cap
        self.spent = spent
        self._parent = parent

    def within(self, cap: float | None, spent: float = 0.0) -> Meter:
        return Meter(cap, spent, self)

    @property
    def left(self) -> float:
        own = math.inf if self.cap is None else max(self.cap - self.spent, 0.0)
        return min(own, self._parent.left) if self._parent else own

    def charge(self, usd: float) -> None:
        self.spent += usd
        if self._parent:
            self._parent.charge(usd)

    def admit(self) -> None:
        """Call before each paid call."""
        if self._parent:
            self._parent.admit()
        if self.cap is not None and self.spent >= self.cap:
            raise OverBudget(f"${self.spent:.2f} spent of a cap of ${self.cap:.2f}")
