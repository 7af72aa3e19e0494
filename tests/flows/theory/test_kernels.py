"""A script stands in for comparator. It says what the real one does when a kernel refuses."""

import pytest

from flows.theory.flow import construct
from flows.theory.options import Request
from lean.errors import BadInput
from tests.flows.theory.scripted import by, law

COMPARATOR = """#!/bin/sh
grep -q '"doubter"' config.json || exit 3
grep -q doubtful src/Derived.lean || exit 0
echo 'uncaught exception: doubter exited with 1' >&2; exit 1
"""


async def test_a_second_kernel_has_a_veto_on_proofs_on_salvaged_lemmas_and_on_edits(
    script, folder, sql, tmp_path, monkeypatch
):
    (folder / "provers.toml").write_text('external_kernels.doubter = ["doubter"]')
    with pytest.raises(BadInput, match="no doubter on PATH"):
        await construct(folder)
    for name in ("comparator", "landrun", "lean4export", "doubter"):
        (tmp_path / name).write_text(COMPARATOR)
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    doubtful = "theorem doubtful : double 2 = 4 := rfl\n"
    script.seeds = [law(1), law(2)]
    script.solutions["grows_1"] = by("simp only [double]; omega", before=doubtful)
    await construct(folder, parallel=1, max_theorems=1)
    assert sql("select name from theorems") == ["Derived.grows_2"]
    assert sql("select distinct reason from attempts where problem = 'grows_1'") == [
        "kernel_rejected"
    ]
    file = folder / "Derived.lean"
    file.write_text(file.read_text().replace("end Derived", f"{doubtful}end Derived"))
    with pytest.raises(BadInput, match="kernel_rejected"):
        await construct(folder)


@pytest.mark.parametrize("line", ['external_kernels = ["a"]', "external_kernels.a = []"])
def test_a_kernel_without_a_command_is_refused(folder, line):
    (folder / "provers.toml").write_text(line)
    with pytest.raises(BadInput, match="a command for each name"):
        Request.of(folder=folder)
