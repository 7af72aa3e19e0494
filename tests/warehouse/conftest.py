"""The two kinds of store, which must behave alike."""

import pytest

from tests.warehouse.stores import bucket, minio  # noqa: F401
from warehouse.store.store import open_store


@pytest.fixture
def folder(home):
    return open_store(str(home / "store"))


@pytest.fixture(params=["folder", "bucket"])
def store(request, minio):  # noqa: F811
    found = request.getfixturevalue(request.param)
    return found.open() if request.param == "bucket" else found
