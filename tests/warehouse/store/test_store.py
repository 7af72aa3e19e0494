import os

import pytest

from warehouse.errors import WarehouseError
from warehouse.store.store import MARKER, for_each, open_store, prepare


def test_what_is_put_comes_back_and_an_absent_key_is_none(store):
    store.put("a b/ünï+%20/.x", b"one")
    store.put("a b/ünï+%20/.x", b"")
    assert store.get("a b/ünï+%20/.x") == b""
    assert store.sizes("a b") == {"a b/ünï+%20/.x": 0}
    assert store.get("a b") is None
    assert store.get("absent") is None


def test_a_prefix_names_a_folder_not_the_start_of_a_name(store):
    for key in ["ab/1", "a/2/x", "a/10", "b"]:
        store.put(key, b"")
    assert store.keys("a") == store.keys("a/") == ["a/10", "a/2/x"]
    assert store.keys("") == ["a/10", "a/2/x", "ab/1", "b"]
    assert store.keys("b") == store.keys("c") == []


def test_over_a_thousand_keys_are_all_listed(store):
    keys = [f"many/{number:04}" for number in range(1005)]
    for_each(lambda key: store.put(key, b""), keys)
    assert store.keys("many") == keys


def test_of_racing_creators_one_wins_even_with_equal_content(store):
    for key in ["race/1", "race/2", "race/3"]:
        assert sum(for_each(lambda same: store.create(same, b"same"), [key] * 8)) == 1
    assert not store.create("race/1", b"other")
    assert store.get("race/1") == b"same"


def test_an_object_that_grows_never_shrinks(store):
    for data in [b"1", b"123", b"12"]:
        store.grow("log", data)
    assert store.get("log") == b"123"


@pytest.mark.parametrize("key", ["../x", "/x", "a//b", ""])
def test_a_key_cannot_leave_the_store(store, key):
    with pytest.raises(WarehouseError, match="no store key"):
        store.put(key, b"")


def test_opening_writes_nothing_and_preparing_marks_the_format(store):
    assert store.keys("") == []
    prepare(store)
    prepare(store)
    assert store.get(MARKER) == b'{"format": 1}'


@pytest.mark.parametrize(
    ("marker", "message"),
    [(b'{"format": 2}', "has format 2.*Upgrade theorymill"), (b"[]", "does not name a format")],
)
def test_a_newer_or_unreadable_format_is_refused(folder, marker, message):
    folder.put(MARKER, marker)
    with pytest.raises(WarehouseError, match=message):
        open_store(folder.location)


def test_an_unknown_scheme_or_a_file_is_no_store():
    with pytest.raises(WarehouseError, match="Name a folder, or s3://"):
        open_store("gs://bucket")
    with pytest.raises(WarehouseError, match="Not a directory"):
        open_store(os.__file__)


def test_what_a_killed_writer_staged_is_removed_and_a_living_ones_file_is_not(folder, home):
    def staged():
        return list(home.rglob(".staged-*"))

    def meanwhile():
        [living] = staged()
        living.with_name(f"{living.name}0").touch()
        open_store(folder.location).put("b/c", b"")

    folder.put("a/b", b"whole", meanwhile)
    assert folder.get("a/b") == b"whole" and len(staged()) == 1
    open_store(folder.location).put("b/c", b"")
    assert not staged() and folder.keys("") == ["a/b", "b/c"]
