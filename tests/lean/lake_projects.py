"""A Lake project with a dependency, as a stand-in for a user's Mathlib project."""

DEPENDENCY = """\
class Dep.Magma (α : Type) where
  op : α → α → α

namespace Dep
scoped infixl:70 " ⋆ " => Magma.op
end Dep
"""


def lake_project(folder, files):
    """Its library is `App`; it requires `Dep`, and switches `autoImplicit` off."""
    every = {
        "dep/lakefile.toml": 'name = "dep"\n[[lean_lib]]\nname = "Dep"\n',
        "dep/Dep.lean": DEPENDENCY,
        "app/lakefile.toml": (
            'name = "app"\n[leanOptions]\nautoImplicit = false\n'
            '[[require]]\nname = "dep"\npath = "../dep"\n[[lean_lib]]\nname = "App"\n'
        ),
    } | {f"app/{name}": text for name, text in files.items()}
    for name, text in every.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "app"
