import pytest

from lean.workbench import open_workbench


@pytest.fixture(scope="session")
async def workbench(project):
    """As in the product, each solution gets an elaborator that nothing else has used."""
    async with open_workbench(project) as opened:
        yield opened
