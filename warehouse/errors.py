"""Failures of the store and the warehouse. Each message names the cause and the remedy."""


class WarehouseError(Exception):
    """The store or the warehouse cannot do what was asked."""


class Unreachable(WarehouseError):
    """The store does not answer. Trying again later may help."""
