"""`lurelens scan`."""

import gc
import os
import sys
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated, Literal, NoReturn

import typer

from lurelens.cli import options
from lurelens.errors import LurelensError

if TYPE_CHECKING:
    from lurelens.bulk.scan import Scan


def scan(
    paths: options.Paths = None,
    format: Annotated[Literal["text", "jsonl", "csv", "html", "ecs"], typer.Option("--format", "-f")] = "text",
    output: options.Output = None,
    model: options.Model = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="Evidence sentences per mail.")] = 3,
    reported: options.Reported = False,
    trust_auth: options.TrustAuth = None,
    profile: options.Profile = None,
    jobs: options.Jobs = None,
    cluster: options.Cluster = None,
) -> None:
    """Judge mail and show its lure. Exits 1 on any phishing, else 2 on any error or unreadable mail, else 0."""
    prepared = prepare_scan(paths, format, output, model, reported, trust_auth, profile, jobs, cluster, top)
    exit_after(prepared.write)


def prepare_scan(
    paths: options.Paths,
    format: str,
    output: options.Output,
    model: options.Model,
    reported: bool,
    trust_auth: options.TrustAuth,
    profile: options.Profile,
    jobs: options.Jobs,
    cluster: options.Cluster,
    top: int = 3,
) -> "Scan":
    paths = named_or_piped(paths)
    from lurelens.bulk.job import Job
    from lurelens.bulk.output import check_output
    from lurelens.bulk.scan import Scan
    from lurelens.scanner import open_profile

    check_output(output, [*paths, model, profile])
    colour = output is None and sys.stdout.isatty()
    folder = str(model.resolve()) if model else None
    job = Job(folder, top, reported, open_profile(profile, trust_auth or ()), format, colour)
    return Scan(paths, job, output, jobs, cluster)


def named_or_piped(paths: list[str] | None) -> list[str]:
    if not paths and sys.stdin.isatty():
        raise LurelensError("name the mail to scan, or give - and paste it (end with Ctrl-D)")
    return paths or ["-"]


def exit_after(write: Callable[[], Counter[str]]) -> NoReturn:
    """`write` returns how many reports have each verdict."""
    gc.freeze()  # what is loaded so far lives to the end, and need not be searched for garbage
    gc.set_threshold(20_000)
    try:
        counts = write()
    except BrokenPipeError:  # as under `head`; Typer would exit 1, which means phishing
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise typer.Exit(2) from None
    raise typer.Exit(1 if counts["phishing"] else 2 if counts["unreadable"] else 0)
