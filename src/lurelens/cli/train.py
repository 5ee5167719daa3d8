"""`lurelens train`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from lurelens import train as training
from lurelens.cli import options
from lurelens.progress import tell
from lurelens.train.methods import DEFAULT, FEW_SHOT_DEFAULT, METHODS

FEW_SHOT = "Few-shot"


def train(
    data: options.Data,
    out: options.Out,
    method: Annotated[
        str | None,
        Option(
            metavar="NAME", help=f"One of {', '.join(METHODS)}. By default {DEFAULT}; with --shots, {FEW_SHOT_DEFAULT}."
        ),
    ] = None,
    encoder: Annotated[str | None, Option(metavar="e1d|MODEL", help="e1d, or a Hugging Face name or folder.")] = None,
    validation: Annotated[
        list[Path] | None, Option(metavar="DATA", help="Labelled mail to choose the epoch by.")
    ] = None,
    seed: options.Seed = 0,
    where: options.Where = None,
    lures: Annotated[Path | None, Option(metavar="FILE", help="Lure sentences, for the phrases method.")] = None,
    settings: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="A training setting. Repeatable.")
    ] = None,
    shots: Annotated[
        int | None, Option(metavar="N", min=1, help="Learn from N mails of each class.", rich_help_panel=FEW_SHOT)
    ] = None,
    harmful: Annotated[
        list[str] | None,
        Option(metavar="CLASS", help="A class that gets the verdict phishing. Repeatable.", rich_help_panel=FEW_SHOT),
    ] = None,
    rationale_model: Annotated[
        str | None,
        Option(
            metavar="MODEL",
            help="Writes the rationales, in place of the rationale column: a Hugging Face chat model, run here, or a "
            "model at --rationale-url.",
            rich_help_panel=FEW_SHOT,
        ),
    ] = None,
    rationale_url: Annotated[
        str | None,
        Option(
            metavar="URL",
            help="Send the training mail to this OpenAI-compatible API. Its key is read from LURELENS_API_KEY.",
            rich_help_panel=FEW_SHOT,
        ),
    ] = None,
    no_rationales: Annotated[
        bool, Option("--no-rationales", help="Train duallm or distill on labels alone.", rich_help_panel=FEW_SHOT)
    ] = False,
) -> None:
    """Train a model folder from labelled mail. Run the same command again to resume an interrupted run."""
    training.train(
        data,
        out,
        method=method,
        encoder=encoder,
        validation=validation or (),
        seed=seed,
        where=where or (),
        lures=lures,
        settings={name: value for name, _, value in (setting.partition("=") for setting in settings or ())},
        shots=shots,
        harmful=harmful or (),
        rationale_model=rationale_model,
        rationale_url=rationale_url,
        no_rationales=no_rationales,
    )
    tell(f"wrote {out}")
