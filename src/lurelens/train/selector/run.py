"""Training one of the paper's methods from mail-level labels, from examples to a model folder."""

import importlib
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import torch

from lurelens.data.examples import Example, check_both_classes
from lurelens.data.labels import is_harmful
from lurelens.model.folder import Settings, write_folder
from lurelens.model.selector.lure_prior import lure_prior
from lurelens.model.selector.words import WordTokeniser
from lurelens.train.card import write_card
from lurelens.train.checkpoints import checkpoint_path, remove_checkpoints
from lurelens.train.default_judge import with_default_judge
from lurelens.train.selector.encoders import E1D, Pretrained, SentenceEncoder
from lurelens.train.selector.export import export_network
from lurelens.train.selector.loop import fit
from lurelens.train.selector.network import SelectorInput, SelectorNetwork
from lurelens.train.selector.options import Options
from lurelens.train.selector.vocabulary import build_vocabulary

USUAL_EPOCHS = 5
LEAST_STEPS = 400  # a small data set gets more epochs, or the selector never settles


def train_selector(
    examples: Sequence[Example], out: Path, options: Options, validation: Sequence[Example] = ()
) -> None:
    options = with_epochs(options, len(examples))
    checkpoint = checkpoint_path(out, options, examples)
    network = fit_selector(examples, options, validation, checkpoint)
    settings = Settings(out.resolve().name, options.method, "selector", options={"training": asdict(options)})
    write_folder(
        out, with_default_judge(settings), export_network(network, options.lure_prior), write_card(settings, examples)
    )
    remove_checkpoints(out)


def fit_selector(
    examples: Sequence[Example], options: Options, validation: Sequence[Example] = (), checkpoint: Path | None = None
) -> SelectorNetwork:
    check_both_classes(examples)
    options = with_epochs(options, len(examples))
    torch.manual_seed(options.seed)
    is_e1d = options.encoder.lower() == "e1d"
    encoder = (
        E1D(WordTokeniser(build_vocabulary(examples)), options.word_dropout) if is_e1d else Pretrained(options.encoder)
    )
    network = SelectorNetwork(
        encoder,
        importlib.import_module(f"lurelens.train.selector.methods.{options.method}").Method(encoder.width, options),
    )
    inputs = to_inputs(examples, encoder, options)
    fit(network, inputs, options, to_inputs(validation, encoder, options), checkpoint)
    return network


def to_inputs(examples: Sequence[Example], encoder: SentenceEncoder, options: Options) -> list[SelectorInput]:
    inputs = []
    for example in examples:
        sentences = example.sentences[: options.sentences]
        prior = lure_prior(sentences) if options.lure_prior else None
        inputs.append(SelectorInput(encoder.tokenise(sentences), int(is_harmful(example.label)), prior))
    return inputs


def with_epochs(options: Options, mails: int) -> Options:
    steps_per_epoch = math.ceil(mails / options.batch_size)
    return replace(
        options, epochs=options.epochs or max(USUAL_EPOCHS, min(60, math.ceil(LEAST_STEPS / steps_per_epoch)))
    )
