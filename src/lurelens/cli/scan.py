"""`lurelens scan`."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from lurelens.cli import options
from lurelens.errors import LurelensError

if TYPE_CHECKING:
    from lurelens.bulk.scan import Scan


@click.command(short_help="Judge mail and show its lure.")
@options.paths
@options.formats("jsonl", "csv", "html", "ecs")
@options.output
@options.top
@options.scanning
@options.jobs
@options.cluster
def scan(**settings: Any) -> int:
    """Judge mail and show its lure. Exits 1 on any phishing, else 2 on any error or unreadable mail, else 0."""
    return exit_code_of(prepare_scan(**settings).write)


def prepare_scan(
    paths: Sequence[str],
    format: str,
    output: Path | None,
    model: Path | None,
    reported: bool,
    trust_auth: Sequence[str],
    profile: Path | None,
    jobs: int | None,
    cluster: str | None,
    top: int = 3,
) -> "Scan":
    paths = named_or_piped(paths)
    from lurelens.bulk.job import Job
    from lurelens.bulk.output import check_output
    from lurelens.bulk.scan import Scan
    from lurelens.model.folder import is_named
    from lurelens.scanner import open_profile

    check_output(output, [*paths, model, profile])
    colour = output is None and sys.stdout.isatty()
    folder = str(model if is_named(model) else model.resolve()) if model else None
    job = Job(folder, top, reported, open_profile(profile, trust_auth), format, colour)
    return Scan(paths, job, output, jobs, cluster)


def named_or_piped(paths: Sequence[str]) -> list[str]:
    if not paths and sys.stdin.isatty():
        raise LurelensError("name the mail to scan, or give - and paste it (end with Ctrl-D)")
    return list(paths) or ["-"]


def exit_code_of(write: Callable[[], Counter[str]]) -> int:
    """`write` returns how many reports have each verdict."""
    try:
        counts = write()
    except BrokenPipeError:  # as under `head`; Click would exit 1, which means phishing
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    return 1 if counts["phishing"] else 2 if counts["unreadable"] else 0
