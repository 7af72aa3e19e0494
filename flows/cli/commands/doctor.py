"""`theorymill doctor`."""

import json

import typer

from flows.cli.options import Json


def command(as_json: Json = False) -> None:
    """Check Lean, the sandbox, the store and keys. Installs what is missing; spends nothing."""
    import dataclasses

    from flows.cli.launch import interruptible
    from flows.doctor import examine

    findings = interruptible(examine)
    if as_json:
        print(json.dumps([dataclasses.asdict(finding) for finding in findings]))
    else:
        for finding in findings:
            print(f"{'ok' if finding.ok else 'FAILED':7} {finding.subject:8} {finding.detail}")
    if not all(finding.ok for finding in findings):
        raise typer.Exit(2)
