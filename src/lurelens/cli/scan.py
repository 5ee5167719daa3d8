"""`lurelens scan`."""

import sys
from typing import Annotated, Literal

import typer

from lurelens.cli import options


def scan(
    paths: Annotated[
        list[str] | None, typer.Argument(help="Messages, mailboxes, tables or folders; - is stdin.")
    ] = None,
    format: Annotated[Literal["text", "jsonl", "csv", "html", "ecs"], typer.Option("--format", "-f")] = "text",
    output: options.Output = None,
    model: options.Model = None,
    top: Annotated[int, typer.Option(min=1, metavar="K", help="Evidence sentences per mail.")] = 3,
    reported: options.Reported = False,
    trust_auth: options.TrustAuth = None,
) -> None:
    """Judge mail and show its lure. Exits 1 on any phishing, else 2 on any error or unreadable mail, else 0."""
    from lurelens.render.formats import render
    from lurelens.scanner import Scanner

    scanner = Scanner(model, top=top, reported=reported, trust_auth=trust_auth or ())
    reports = list(scanner.scan_paths(paths or ["-"]))
    with open(output, "wb") if output else sys.stdout.buffer as stream:
        stream.writelines(render(reports, format, stream.isatty()))
    verdicts = {report.verdict for report in reports}
    raise typer.Exit(1 if "phishing" in verdicts else 2 if "unreadable" in verdicts else 0)
