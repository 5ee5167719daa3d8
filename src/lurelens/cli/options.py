"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="Run on the Dask scheduler at this address.")]
Data = Annotated[
    list[Path],
    Argument(help="Labelled mail: a folder with a subfolder or mailbox per label, or a table with a label column."),
]
Jobs = Annotated[int | None, Option("--jobs", "-j", min=1, metavar="N", help="Processes; all cores by default.")]
Model = Annotated[
    Path | None, Option(envvar="LURELENS_MODEL", metavar="DIR", help="A model folder; the bundled model by default.")
]
Out = Annotated[Path, Option(metavar="DIR", help="The new model folder.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]
Paths = Annotated[list[str] | None, Argument(help="Messages, mailboxes, tables, folders or imaps:// URLs; - is stdin.")]
Profile = Annotated[
    Path | None,
    Option(envvar="LURELENS_PROFILE", metavar="FILE", help="Your organisation's domains, people and partners."),
]
Reported = Annotated[bool, Option("--reported", help="Judge each mail that a report carries, attached or inline.")]
Seed = Annotated[int, Option(help="Seeds every random choice.")]
TrustAuth = Annotated[
    list[str] | None,
    Option(
        envvar="LURELENS_TRUST_AUTH",
        metavar="ID",
        help="Believe Authentication-Results from this server id (or 'microsoft365'). Repeatable.",
    ),
]
Where = Annotated[
    list[str] | None,
    Option(metavar="COLUMN=VALUE", help="Keep table rows with COLUMN=A,B or drop them with COLUMN!=A,B. Repeatable."),
]
