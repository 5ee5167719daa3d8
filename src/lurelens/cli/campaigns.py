"""`lurelens campaigns`."""

from typing import Any

import click

from lurelens.cli import options
from lurelens.cli.scan import exit_code_of, prepare_scan


@click.command(short_help="Group mail into campaigns.")
@options.paths
@options.formats("jsonl", "csv", "html", "stix")
@options.output
@options.scanning
@options.jobs
@options.cluster
def campaigns(format: str, **settings: Any) -> int:
    """Group mail into campaigns, each with its lure, recipients, Message-IDs and indicators. Exits as `scan` does."""
    scan = prepare_scan(format="jsonl", **settings)
    from lurelens import triage
    from lurelens.render.campaigns import render

    return exit_code_of(lambda: scan.write_whole(lambda reports: render(triage.campaigns(reports), format)))
