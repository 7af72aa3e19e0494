"""Makes folders for `theorymill judge`."""

import json

CONFIG = {
    "challenge_module": "Challenge",
    "solution_module": "Solution",
    "theorem_names": ["main"],
    "permitted_axioms": ["propext"],
}
STATEMENT = "theorem main (n : Nat) : n = n := "


def make_folder(folder, files=None, **config):
    """An honest pair, but for `files` and the keys of `config`."""
    written = {
        "config.json": json.dumps(CONFIG | config),
        "Challenge.lean": STATEMENT + "sorry\n",
        "Solution.lean": STATEMENT + "rfl\n",
    }
    for name, text in (written | (files or {})).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if text is not None:
            (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}
