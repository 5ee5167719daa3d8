"""Selectors for any part of some labelled mail, which is tokenised once."""

import importlib
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch

from lurelens.data.examples import Example, check_both_classes
from lurelens.model.selector.words import WordTokeniser
from lurelens.train.selector.encoders import E1D, Pretrained, SentenceEncoder
from lurelens.train.selector.inputs import chances, to_inputs
from lurelens.train.selector.loop import fit
from lurelens.train.selector.network import SelectorNetwork
from lurelens.train.selector.options import Options
from lurelens.train.selector.vocabulary import build_vocabulary
from lurelens.train.selector.word_vectors import word_vectors

USUAL_EPOCHS = 5
LEAST_STEPS = 400  # a small data set gets more epochs, or the selector never settles

EncoderMaker = Callable[[Options], SentenceEncoder]


class Trainer:
    def __init__(self, examples: Sequence[Example], options: Options, new_encoder: EncoderMaker | None = None) -> None:
        check_both_classes(examples)
        self.examples = examples
        self.options = options
        self._new_encoder = new_encoder or encoder_maker(examples, options)
        self._inputs = to_inputs(examples, self._new_encoder(options), options)

    def fit(
        self, chosen: np.ndarray | None = None, validation: Sequence[Example] = (), checkpoint: Path | None = None
    ) -> SelectorNetwork:
        """A network that has learnt from the chosen examples, or from all."""
        rows = range(len(self.examples)) if chosen is None else np.flatnonzero(chosen).tolist()
        options = with_epochs(self.options, len(rows))
        torch.manual_seed(options.seed)
        encoder = self._new_encoder(options)
        method = importlib.import_module(f"lurelens.train.selector.methods.{options.method}").Method
        network = SelectorNetwork(encoder, method(encoder.width, options))
        weights = chances([self.examples[row] for row in rows]) if options.balanced else None
        inputs = [self._inputs[row] for row in rows]
        fit(network, inputs, options, to_inputs(validation, encoder, options), checkpoint, weights)
        return network


def encoder_maker(examples: Sequence[Example], options: Options) -> EncoderMaker:
    """It holds the vocabulary, which is slow to make and the same for each network."""
    if not options.is_e1d:
        return Pretrained
    if options.word_vectors:
        pieces, vectors = word_vectors(options.word_vectors, examples)
        return partial(E1D, pieces, vectors)
    words = WordTokeniser(build_vocabulary(examples))
    return partial(E1D, words, len(words.vocabulary))


def with_epochs(options: Options, mails: int) -> Options:
    steps_per_epoch = math.ceil(mails / options.batch_size)
    return replace(
        options, epochs=options.epochs or max(USUAL_EPOCHS, min(60, math.ceil(LEAST_STEPS / steps_per_epoch)))
    )
