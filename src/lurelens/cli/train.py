"""`lurelens train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lurelens.cli import options
from lurelens.errors import LurelensError, needs_extra
from lurelens.progress import tell
from lurelens.train.options import METHODS, Options


def train(
    data: options.Data,
    out: options.Out,
    method: Annotated[
        str | None, Option(metavar="NAME", help=f"One of {', '.join(METHODS)}; ai2tale by default.")
    ] = None,
    encoder: Annotated[str | None, Option(metavar="e1d|MODEL", help="e1d, or a Hugging Face name or folder.")] = None,
    validation: Annotated[
        list[Path] | None, Option(metavar="DATA", help="Labelled mail to choose the epoch by.")
    ] = None,
    seed: options.Seed = 0,
    where: options.Where = None,
    lures: Annotated[Path | None, Option(metavar="FILE", help="Lure sentences, for the guided method.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A training setting. Repeatable.")
    ] = None,
) -> None:
    """Train a model folder from labelled mail. Run the same command again to resume an interrupted run."""
    from lurelens.model.folder import check_destination
    from lurelens.train.examples import read_examples

    check_destination(out)
    chosen = Options(method or "ai2tale", encoder or "e1d", seed).with_settings(settings or [])
    if lures and chosen.method != "guided":
        raise LurelensError(f"{chosen.method} learns from mail-level labels only; --lures needs --method guided")
    with needs_extra("train"):
        import onnxscript  # noqa: F401  (export needs it, and should not fail after the training)

        from lurelens.train.selectors import train_selector
    examples = read_examples(data, where or ())
    held_out = read_examples(validation, where or ()) if validation else []
    if chosen.method == "guided":
        from lurelens.train.guided.run import train_guided

        train_guided(examples, out, chosen, held_out, lures)
    else:
        train_selector(examples, out, chosen, held_out)
    tell(f"wrote {out}")
