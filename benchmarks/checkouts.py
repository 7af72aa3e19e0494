"""Runs the `theorymill` of this checkout or of another, to compare them within one run."""

import argparse
import os
import sys
from pathlib import Path

HERE = Path(__file__).parent.parent


def add_option(parser: argparse.ArgumentParser) -> None:
    about = "another checkout, after `make install` there, to run beside this one"
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help=about)


def command(checkout: Path) -> list[str]:
    python = Path(sys.executable) if checkout == HERE else checkout.absolute() / ".venv/bin/python"
    if not python.exists():
        sys.exit(f"There is no {python}. Run `make install` in {checkout}.")
    return [str(python), "-P", "-m", "flows.cli"]


def environment(checkout: Path, home: Path) -> dict[str, str]:
    """With a home of its own, and so an empty store and an embedded Prefect server."""
    ours = ("THEORYMILL_", "PREFECT_")
    env = {key: value for key, value in os.environ.items() if not key.startswith(ours)}
    return env | {"THEORYMILL_HOME": str(home), "PYTHONPATH": str(checkout.absolute())}
