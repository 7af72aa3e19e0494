"""What may name an object in a store."""

from warehouse.errors import WarehouseError


def checked(key: str) -> str:
    """`key`, if it stays inside whatever folder it is joined to."""
    if "\0" in key or any(part in ("", ".", "..") for part in key.split("/")):
        raise WarehouseError(f"{key!r} is no store key. Use a relative path without '.' or '..'.")
    return key


def folder(prefix: str) -> str:
    """How the keys under the folder `prefix` start. The empty prefix is the whole store."""
    return f"{checked(prefix.removesuffix('/'))}/" if prefix else ""
