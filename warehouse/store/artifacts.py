"""Finds a run's objects in a store, downloads them, and copies one store into another."""

import re
from pathlib import Path

from warehouse.db.database import Warehouse
from warehouse.db.scripts import script
from warehouse.errors import WarehouseError
from warehouse.store import segments
from warehouse.store.folder import FolderStore
from warehouse.store.store import MARKER, Store, for_each, prepare


def is_attempt(store: Store, name: str) -> bool:
    """Whether `name` is the id of an attempt or of a theorist's call."""
    return bool(re.fullmatch(r"[\w-]{1,100}", name) and store.keys(f"attempts/{name}"))


def artifacts(warehouse: Warehouse, store: Store, name: str) -> dict[str, int]:
    """The keys and sizes that belong to a run, to a theory or a sweep, or to one attempt."""
    folders = [f"attempts/{name}"] if is_attempt(store, name) else []
    ids = warehouse.query(script("artifact_folders"), {"name": name}).rows
    folders += [f"attempts/{each}" for (each,) in ids if each]
    subjects = "SELECT DISTINCT subject FROM runs WHERE ? IN (run_id, name, subject)"
    for (subject,) in warehouse.query(subjects, [name]).rows:
        folders += [f"{kind}/{subject}" for kind in ("theories", "sweeps", "proofs")]
        folders.append(segments.records_of(subject))
    if not folders:
        raise WarehouseError(
            f"No run, theory, sweep or attempt is named {name!r}. See `theorymill store list`."
        )
    return dict(sorted(item for each in for_each(store.sizes, folders) for item in each.items()))


def download(store: Store, sizes: dict[str, int], folder: Path, *, overwrite: bool) -> int:
    return _transfer(store, FolderStore(folder), sizes, overwrite)


def copy(source: Store, target: Store, *, overwrite: bool) -> int:
    """Say how many objects were written. A copy that was cut short can be run again."""
    if source.get(MARKER) is None:
        raise WarehouseError(f"There is no store at {source.location}. Check THEORYMILL_STORE.")
    if f"{target.location}/".startswith(f"{source.location}/"):
        raise WarehouseError(f"{target.location} is within the store itself. Name another place.")
    prepare(target)
    sizes = source.sizes("")
    wanted = {key: sizes[key] for key in sizes if "/" in key and not key.startswith("cache/")}
    return _transfer(source, target, wanted, overwrite)


def _transfer(source: Store, target: Store, sizes: dict[str, int], overwrite: bool) -> int:
    tops = {key.partition("/")[0] for key in sizes}
    there = {key: size for top in tops for key, size in target.sizes(top).items()}
    # A segment is only ever extended, so the longer one holds the other.
    behind = [key for key in sizes if segments.is_segment(key) and there.get(key, -1) < sizes[key]]
    files = [key for key in sizes if not segments.is_segment(key)]
    shared = [key for key in files if key in there]
    differs = for_each(lambda key: source.get(key) != target.get(key), shared)
    changed = [key for key, different in zip(shared, differs, strict=True) if different]
    if changed and not overwrite:
        more = f" and {len(changed) - 1} more" if changed[1:] else ""
        raise WarehouseError(
            f"{target.location} has its own version of {changed[0]}{more}, so nothing was written. "
            "Name another place, or give --overwrite to replace them."
        )

    def send(key: str) -> None:
        if (data := source.get(key)) is not None:
            (target.grow if segments.is_segment(key) else target.put)(key, data)

    todo = [*behind, *changed, *(key for key in files if key not in there)]
    # Journals and results come last, so that they never point at what is not there yet.
    for_each(send, [key for key in todo if key.startswith(("attempts/", "records/"))])
    for_each(send, [key for key in todo if not key.startswith(("attempts/", "records/"))])
    return len(todo)
