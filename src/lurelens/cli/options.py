"""Options that several commands share."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import click

file = partial(click.option, type=Path, metavar="FILE", show_envvar=True)
folder = partial(click.option, type=Path, metavar="DIR", show_envvar=True)
count = partial(click.option, type=click.IntRange(min=1), metavar="N")

cluster = click.option("--cluster", metavar="ADDRESS", help="Run on the Dask scheduler at this address.")
data = click.argument(
    "data",
    type=Path,
    nargs=-1,
    required=True,
    help="Labelled mail: a folder with a subfolder or mailbox per label, or a table with a label column.",
)
jobs = count("--jobs", "-j", help="Processes; all cores by default.")
model = folder("--model", envvar="LURELENS_MODEL", help="A model folder, or ai2tale; the bundled model by default.")
out = folder("--out", required=True, help="The new model folder.")
output = file("--output", "-o", help="Write here, not to standard output.")
paths = click.argument("paths", nargs=-1, help="Messages, mailboxes, tables, folders or imaps:// URLs; - is stdin.")
profile = file("--profile", envvar="LURELENS_PROFILE", help="Your organisation's domains, people and partners.")
reported = click.option("--reported", is_flag=True, help="Judge each mail that a report carries, attached or inline.")
seed = click.option("--seed", default=0, metavar="N", help="Seeds every random choice.")
top = count("--top", default=3, metavar="K", help="Evidence sentences per mail.")
trust_auth = click.option(
    "--trust-auth",
    multiple=True,
    envvar="LURELENS_TRUST_AUTH",
    show_envvar=True,
    metavar="ID",
    help="Believe Authentication-Results from this server id (or 'microsoft365'). Repeatable.",
)
where = click.option(
    "--where",
    multiple=True,
    metavar="COLUMN=VALUE",
    help="Keep table rows with COLUMN=A,B or drop them with COLUMN!=A,B. Repeatable.",
)


def formats(*others: str) -> Callable[[Callable[..., object]], Callable[..., object]]:
    return click.option("--format", "-f", type=click.Choice(["text", *others]), default="text")


def scanning(command: Callable[..., object]) -> Callable[..., object]:
    """The options of every command that judges mail as it comes."""
    return model(reported(trust_auth(profile(command))))
