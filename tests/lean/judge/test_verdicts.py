"""One folder for each trick or honest habit.

`accepted` is the verdict of comparator v4.33.0, except in `structure_named_only_in_projection`, a
trick that this release lets through. `reason` and `why` are model-labelled, and `says` lists what
the explanation must contain.
"""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from lean.judge.folders.folder import read_case, read_config
from lean.syntax.source import header

#: Those with the same imports follow each other, and so find the same checker.
FOLDERS = sorted(
    (Path(__file__).parent / "verdicts").iterdir(),
    key=lambda folder: (header((folder / "Solution.lean").read_text(errors="replace")), folder),
)


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
async def test_verdict_is_comparators(folder, workbench, warm_lean):
    expected = json.loads((folder / "expected.json").read_text())
    project = workbench.project
    config = read_config(folder / "config.json")
    case = await read_case(folder, config, project.sandbox, project.memory_mb)

    # The product reads both files of a pair with the same imports in one new process. That makes
    # a difference only with imports, code to run or private names, so the others share theirs.
    texts = [module.text for module in (*case.asked.modules, *case.offered.modules)]
    if case.in_turn and any(header(text) or "#" in text or "private" in text for text in texts):
        verdict = await workbench.judge.hear(case)
    else:
        verdict = await warm_lean.judge.hear(replace(case, isolated=False))

    assert (verdict.accepted, verdict.reason) == (expected["accepted"], expected["reason"])
    assert bool(verdict.detail) != verdict.accepted
    for words in expected.get("says", ()):
        assert words in verdict.detail
