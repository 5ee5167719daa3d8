"""`lurelens adapt`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lurelens.cli import options
from lurelens.progress import tell


@click.command(short_help="Correct a model with a few of your own mails.")
@options.data
@options.out
@options.model
@options.seed
@options.where
def adapt(data: Sequence[Path], out: Path, model: Path | None, seed: int, where: Sequence[str]) -> None:
    """Correct a model with a few of your own mails, of one label or both. The original is not changed."""
    from lurelens.data.examples import read_examples
    from lurelens.model.folder import check_destination, open_folder
    from lurelens.train.adapt import run as adapting

    check_destination(out)
    folder = open_folder(model)
    print(adapting.adapt(read_examples(data, where), folder, out, seed))
    tell(f"wrote {out}; use it with --model {out}")
