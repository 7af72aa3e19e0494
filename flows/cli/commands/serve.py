"""`theorymill serve`."""

from pathlib import Path
from typing import Annotated

import typer

from flows.cli.options import NoSandbox


def _cron(what: str) -> object:
    return typer.Option(metavar="CRON", help=f"When to {what}, in UTC, such as '0 3 * * *'.")


def command(
    port: Annotated[int, typer.Option(min=1, max=65535, help="On 127.0.0.1.")] = 4200,
    theories: Annotated[
        list[Path] | None,
        typer.Option("--theory", metavar="DIR", help="Serve this theory. Repeats."),
    ] = None,
    sweeps: Annotated[
        list[Path] | None,
        typer.Option("--sweep", metavar="FILE.toml", help="Serve this sweep. Repeats."),
    ] = None,
    construct_cron: Annotated[str | None, _cron("grow each theory")] = None,
    sweep_cron: Annotated[str | None, _cron("run each sweep")] = None,
    ingest_cron: Annotated[str | None, _cron("update the warehouse")] = None,
    max_time: Annotated[str, typer.Option(metavar="TIME", help="For each run.")] = "1h",
    max_cost: Annotated[
        float | None,
        typer.Option(metavar="USD", help="For each theory or sweep, over all its runs."),
    ] = None,
    run_cost: Annotated[
        float | None, typer.Option(metavar="USD", help="For each run on a theory.")
    ] = None,
    theorist: Annotated[
        str, typer.Option(metavar="NAME", help="Who conjectures for the theories.")
    ] = "symbolic",
    provers: Annotated[
        list[str] | None,
        typer.Option("--prover", metavar="NAME", help="Who proves for the theories. Repeats."),
    ] = None,
    no_sandbox: NoSandbox = False,
) -> None:
    """Start a Prefect server and its UI on loopback, and serve the flows as deployments."""
    from blocks.settings import Settings
    from flows.cli.launch import interruptible, quieten_prefect
    from flows.service.server import configure

    home = Settings().home
    configure(home)
    quieten_prefect()
    from flows.service.deploy import Service, serve

    service = Service(
        theories=theories or [],
        sweeps=sweeps or [],
        construct_cron=construct_cron,
        sweep_cron=sweep_cron,
        ingest_cron=ingest_cron,
        max_time=max_time,
        max_cost=max_cost,
        construction={"theorist": theorist, "provers": provers, "run_cost": run_cost},
        no_sandbox=no_sandbox,
    )
    interruptible(lambda: serve(service, home, port))
