"""`lurelens profile`."""

from collections.abc import Sequence
from pathlib import Path

import click

from lurelens.cli import options
from lurelens.errors import LurelensError
from lurelens.progress import tell, track


@click.command(short_help="Learn a profile from your organisation's mail.")
@click.argument(
    "mail", nargs=-1, required=True, help="Your own mailboxes, folders or imaps:// URLs; include sent mail."
)
@options.file("--out", required=True, help="The new profile.")
@options.model
def profile(mail: Sequence[str], out: Path, model: Path | None) -> None:
    """Learn a profile from your organisation's mail: its domains, people, partners and correspondents."""
    from lurelens.judge.judge import Judge
    from lurelens.mail.sources.paths import read_paths
    from lurelens.mail.sources.private_files import open_private
    from lurelens.model.folder import open_folder
    from lurelens.signals.profile_file import to_toml
    from lurelens.train.profile import learn_profile

    if out.exists():
        raise LurelensError(f"{out} already exists, and may hold your own edits: remove it or choose another --out")
    if not out.parent.is_dir():
        raise LurelensError(f"{out} cannot be written: {out.parent} is not a folder")
    learned, account = learn_profile(track(read_paths(mail), "Reading"), Judge(open_folder(model)))
    with open_private(out, "xb") as stream:
        stream.write(to_toml(learned).encode())
    print(account)
    tell(f"wrote {out}; read it through, then use it with --profile {out}")
