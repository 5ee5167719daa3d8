"""`lurelens campaigns`."""

from typing import Annotated, Literal

import typer

from lurelens.cli import options
from lurelens.cli.scan import exit_after, named_or_piped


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
    paths = named_or_piped(paths)
    from lurelens import triage
    from lurelens.bulk.job import Job
    from lurelens.bulk.output import check_output
    from lurelens.bulk.scan import Scan
    from lurelens.render.campaigns import render
    from lurelens.scanner import open_profile

    check_output(output, [*paths, model, profile])
    folder = str(model.resolve()) if model else None
    job = Job(folder, 3, reported, open_profile(profile, trust_auth or ()), "jsonl", colour=False)
    scan = Scan(paths, job, output, jobs, cluster)
    exit_after(lambda: scan.write_whole(lambda reports: render(triage.campaigns(reports), format)))
