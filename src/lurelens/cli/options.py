"""Options that several commands share."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from lurelens.errors import LurelensError

Data = Annotated[
    list[Path],
    Argument(help="Labelled mail: a folder with a subfolder or mailbox per label, or a table with a label column."),
]
Model = Annotated[
    Path | None, Option(envvar="LURELENS_MODEL", metavar="DIR", help="A model folder; the bundled model by default.")
]
Out = Annotated[Path, Option(metavar="DIR", help="The new model folder.")]
Output = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write here, not to standard output.")]
Reported = Annotated[bool, Option("--reported", help="Judge the mail attached to a report, not the report around it.")]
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


def check_output(output: Path, inputs: Iterable[str | Path]) -> None:
    """Refuse to write over an input, or into a folder that is being read."""
    for path in inputs:
        if output.resolve().is_relative_to(Path(path).resolve()) and (output.is_file() or Path(path).is_dir()):
            raise LurelensError(f"the output {output} is among the inputs: write it somewhere else")
