"""The shape of the source."""

from collections import Counter
from graphlib import TopologicalSorter

import grimp

PACKAGES = ("flows", "blocks", "prompts", "lean", "warehouse")


def test_no_import_goes_in_a_circle():
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    order = list(TopologicalSorter(imports).static_order())
    assert order.index("lean.runtime.pool") < order.index("flows.attempt")


def test_a_folder_holds_about_a_dozen_files_at_most(pytestconfig):
    """But for that of the commands, which has one for each."""
    root = pytestconfig.rootpath
    sizes = Counter(
        file.parent.relative_to(root).as_posix()
        for package in PACKAGES
        for file in (root / package).rglob("*")
        if file.suffix in (".py", ".lean") and file.stem != "__init__"
    )
    assert {folder for folder, size in sizes.items() if size > 13} <= {"flows/cli/commands"}
