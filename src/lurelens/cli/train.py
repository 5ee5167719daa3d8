"""`lurelens train`."""

import importlib
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from lurelens.cli import options
from lurelens.errors import LurelensError, needs_extra
from lurelens.progress import tell
from lurelens.train import fewshot
from lurelens.train.selector.options import PAPER_METHODS, Options

FEW_SHOT = "Few-shot"
_ALL_METHODS = (*PAPER_METHODS, "phrases", *fewshot.METHODS)
_METHOD_NAMES = ", ".join(_ALL_METHODS)


def train(
    data: options.Data,
    out: options.Out,
    method: Annotated[
        str | None,
        Option(
            metavar="NAME", help=f"One of {_METHOD_NAMES}. By default ai2tale; with --shots, {fewshot.BEST_METHOD}."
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
    from lurelens.data.examples import Example, read_examples
    from lurelens.model.folder import check_destination
    from lurelens.train.fewshot.options import FewShotOptions, RationaleSource
    from lurelens.train.fewshot.shots import choose_harmful, draw_shots

    def read(paths: list[Path] | None) -> list[Example]:
        return read_examples(paths, where or ()) if paths else []

    def read_shots() -> list[Example]:
        return draw_shots(read(data), shots, seed) if shots else read(data)

    check_destination(out)
    method = method or (fewshot.BEST_METHOD if shots or harmful else "ai2tale")
    if method not in _ALL_METHODS:
        raise LurelensError(f"unknown method {method!r}: choose from {_METHOD_NAMES}")
    if lures and method != "phrases":
        raise LurelensError(f"{method} learns from mail-level labels only; --lures needs --method phrases")
    if no_rationales and (rationale_model or rationale_url):
        raise LurelensError("--no-rationales cannot go with --rationale-model or --rationale-url")
    if method in fewshot.METHODS:
        source = None if no_rationales else RationaleSource(rationale_model, rationale_url)
        recipe = FewShotOptions(method, shots, seed, encoder, harmful or (), rationales=source)
        recipe = recipe.with_settings(settings or [])
        examples = read(data)
        choose_harmful(sorted({example.label for example in examples}), recipe.harmful)  # before the slow imports
        _need_training_libraries()
        with needs_extra("transformers"):
            from lurelens.train.fewshot.run import train_fewshot

        train_fewshot(examples, out, replace(recipe, validation=read(validation)))
    elif harmful or rationale_model or rationale_url:
        raise LurelensError(f"--harmful and the rationale options are for the few-shot methods, not {method}")
    elif method == "phrases":
        if encoder or settings:
            raise LurelensError("the phrases method has no encoder and no settings")
        with needs_extra("train"):
            from lurelens.train.phrases.run import train_phrases

        train_phrases(read_shots() + read(validation), out, seed=seed, lures=lures)
    else:
        chosen = Options(method, encoder or "e1d", seed).with_settings(settings or [])
        _need_training_libraries()
        from lurelens.train.selector.run import train_selector

        train_selector(read_shots(), out, chosen, read(validation))
    tell(f"wrote {out}")


def _need_training_libraries() -> None:
    """Export needs onnxscript, and should not fail after the training."""
    with needs_extra("train"):
        for library in ("torch", "sklearn", "onnxscript"):
            importlib.import_module(library)
