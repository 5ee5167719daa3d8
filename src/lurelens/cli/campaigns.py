"""`lurelens campaigns`."""

from typing import Annotated, Literal

import typer

from lurelens.cli import options
from lurelens.cli.scan import exit_after, prepare_scan


def campaigns(
    paths: options.Paths = None,
    format: Annotated[Literal["text", "jsonl", "csv", "html", "stix"], typer.Option("--format", "-f")] = "text",
    output: options.Output = None,
    model: options.Model = None,
    reported: options.Reported = False,
    trust_auth: options.TrustAuth = None,
    profile: options.Profile = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Group mail into campaigns, each with its lure, recipients, Message-IDs and indicators. Exits as `scan` does."""
    scan = prepare_scan(paths, "jsonl", output, model, reported, trust_auth, profile, jobs, cluster)
    from lurelens import triage
    from lurelens.render.campaigns import render

    exit_after(lambda: scan.write_whole(lambda reports: render(triage.campaigns(reports), format)))
