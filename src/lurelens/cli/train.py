"""`lurelens train`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from lurelens import train as training
from lurelens.cli import options
from lurelens.progress import tell
from lurelens.train.methods import DEFAULT, FEW_SHOT_DEFAULT, METHODS


@click.command()
@options.data
@options.out
@click.option(
    "--method",
    metavar="NAME",
    help=f"One of {', '.join(METHODS)}. By default {DEFAULT}; with --shots, {FEW_SHOT_DEFAULT}.",
)
@click.option("--encoder", metavar="e1d|MODEL", help="e1d, or a Hugging Face name or folder.")
@options.file("--validation", multiple=True, metavar="DATA", help="Labelled mail to choose the epoch by.")
@options.seed
@options.where
@options.file("--lures", help="Lure sentences, for the phrases method.")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="A training setting. Repeatable.")
@options.count("--shots", help="Few-shot: learn from N mails of each class.")
@click.option(
    "--harmful", multiple=True, metavar="CLASS", help="Few-shot: a class that gets the verdict phishing. Repeatable."
)
@click.option(
    "--rationale-model",
    metavar="MODEL",
    help="Few-shot: writes the rationales, in place of the rationale column. A Hugging Face chat model, run here, or a "
    "model at --rationale-url.",
)
@click.option(
    "--rationale-url",
    metavar="URL",
    help="Few-shot: send the training mail to this OpenAI-compatible API. Its key is read from LURELENS_API_KEY.",
)
@click.option("--no-rationales", is_flag=True, help="Few-shot: train duallm or distill on labels alone.")
def train(data: Sequence[Path], out: Path, settings: Sequence[str], **choices: Any) -> None:
    """Train a model folder from labelled mail. Run the same command again to resume an interrupted run."""
    named = {name: value for name, _, value in (setting.partition("=") for setting in settings)}
    training.train(data, out, settings=named, **choices)
    tell(f"wrote {out}")
