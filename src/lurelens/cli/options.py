"""Options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Data = Annotated[
    list[Path],
    Argument(help="Labelled mail: a folder with a subfolder or mailbox per label, or a table with a label column."),
]
Model = Annotated[
    Path | None, Option(envvar="LURELENS_MODEL", metavar="DIR", help="A model folder; the bundled model by default.")
]
Out = Annotated[Path, Option(metavar="DIR", help="The new model folder.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]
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
