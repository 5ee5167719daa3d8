"""`train()`: checks what was asked for, reads the mail, and hands it to the method's family."""

import importlib
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from lurelens.data.examples import Example, read_examples
from lurelens.data.labelled import drops_source
from lurelens.errors import LurelensError, needs_extra
from lurelens.mail.sources.paths import AnyPath
from lurelens.train.fewshot.shots import choose_harmful, draw_examples
from lurelens.train.methods import DEFAULT, FEW_SHOT_DEFAULT, METHODS
from lurelens.train.written import SOURCE as WRITTEN


def train(
    data: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    method: str | None = None,
    encoder: str | None = None,
    validation: AnyPath | Iterable[AnyPath] = (),
    seed: int = 0,
    where: Sequence[str] = (),
    lures: AnyPath | None = None,
    settings: Mapping[str, object] | None = None,
    shots: int | None = None,
    harmful: Sequence[str] = (),
    rationale_model: str | None = None,
    rationale_url: str | None = None,
    no_rationales: bool = False,
) -> Path:
    """Train a model on the labelled mail in `data`, and return the new folder `out`.

    The arguments are the options of `lurelens train`; `settings` holds what `--set` does. Raises `LurelensError`.
    """
    from lurelens.model.folder import check_destination

    def read(paths: AnyPath | Iterable[AnyPath]) -> list[Example]:
        listed = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
        return read_examples(listed, where) if listed else []

    def read_drawn() -> list[Example]:
        return draw_examples(read(data), shots, seed) if shots else read(data)

    out = Path(out)
    check_destination(out)
    method = method or (FEW_SHOT_DEFAULT if shots or harmful else DEFAULT)
    if method not in METHODS:
        raise LurelensError(f"unknown method {method!r}: choose from {', '.join(METHODS)}")
    family = METHODS[method]
    if seed < 0:
        raise LurelensError("the seed must not be negative")
    if lures and family != "phrases":
        raise LurelensError(f"{method} learns from mail-level labels only; --lures needs --method phrases")
    if no_rationales and (rationale_model or rationale_url):
        raise LurelensError("--no-rationales cannot go with --rationale-model or --rationale-url")
    if family != "fewshot" and (harmful or rationale_model or rationale_url):
        raise LurelensError(f"--harmful and the rationale options are for the few-shot methods, not {method}")

    written = not drops_source(where, WRITTEN)
    if family == "fewshot":
        from lurelens.train.fewshot.options import FewShotOptions, RationaleSource

        source = None if no_rationales else RationaleSource(rationale_model, rationale_url)
        recipe = FewShotOptions(method, shots, seed, encoder, harmful, rationales=source).with_settings(settings or {})
        examples = read(data)
        choose_harmful(sorted({example.label for example in examples}), harmful)  # before the slow imports
        _need_training_libraries()
        with needs_extra("transformers"):
            from lurelens.train.fewshot.run import train_fewshot

        train_fewshot(examples, out, replace(recipe, validation=read(validation)))
    elif family == "phrases":
        from lurelens.train.reader.options import ReaderOptions

        if settings and not encoder:
            raise LurelensError("the settings of the phrases method are its second reader's, which needs --encoder")
        reader = ReaderOptions(encoder, seed).with_settings(settings or {}) if encoder else None
        if reader:
            _need_training_libraries()
        with needs_extra("train"):
            from lurelens.train.phrases.run import train_phrases

        examples = read_drawn() + [replace(example, is_validation=True) for example in read(validation)]
        train_phrases(examples, out, seed=seed, lures=Path(lures) if lures else None, written=written, reader=reader)
    else:
        from lurelens.train.selector.options import choose_options

        options = choose_options(method, settings or {}, encoder=encoder or "e1d", seed=seed)
        options = replace(options, written=options.written and written)
        _need_training_libraries()
        from lurelens.train.selector.run import train_selector

        train_selector(read_drawn(), out, options, read(validation))
    return out


def _need_training_libraries() -> None:
    """Export needs onnxscript, and should not fail after the training."""
    with needs_extra("train"):
        for library in ("torch", "sklearn", "onnxscript"):
            importlib.import_module(library)
