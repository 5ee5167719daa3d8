"""Mail as a selector is trained on it, and the mails of each epoch."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lurelens.data.examples import Example
from lurelens.data.labels import is_harmful
from lurelens.model.selector.lure_prior import lure_prior
from lurelens.train.selector.encoders import SentenceEncoder
from lurelens.train.selector.options import Options
from lurelens.train.weighting import column_of, drawing_weights, labels_of

TWINS = 4.0  # how often templates and model-written mail are drawn, beside other mail
VALIDATION_SHARE = 0.25


@dataclass(slots=True)
class SelectorInput:
    rows: list[np.ndarray]  # the ids of each sentence
    label: int
    prior: np.ndarray | None = None  # see model/selector/lure_prior.py


def to_inputs(examples: Sequence[Example], encoder: SentenceEncoder, options: Options) -> list[SelectorInput]:
    inputs = []
    for example in examples:
        sentences = example.sentences[: options.sentences]
        prior = lure_prior(sentences) if options.lure_prior else None
        inputs.append(SelectorInput(encoder.tokenise(sentences), int(is_harmful(example.label)), prior))
    return inputs


def chances(examples: Sequence[Example]) -> np.ndarray:
    """How likely each mail is to be drawn: most of all today's, and honest notices with their imitations."""
    labels, languages = labels_of(examples), column_of(examples, "lang")
    weights = drawing_weights(examples, TWINS)
    is_validation = np.array([example.is_validation for example in examples])
    if 0 < is_validation.mean() < VALIDATION_SHARE:
        weights = np.where(
            is_validation,
            VALIDATION_SHARE / is_validation.sum(),
            (1 - VALIDATION_SHARE) * weights / weights[~is_validation].sum(),
        )
    # Every sentence shows its language, so one that leans to a label would let any sentence give it.
    for language in set(languages):
        harmful, harmless = (languages == language) & labels, (languages == language) & ~labels
        if harmful.any() and harmless.any():
            lean = (weights[harmless].sum() / weights[harmful].sum()) ** 0.5
            weights[harmful] *= lean
            weights[harmless] /= lean
    return weights / np.where(labels, weights[labels].sum(), weights[~labels].sum()) / 2


def draw_epoch(
    inputs: Sequence[SelectorInput], weights: np.ndarray | None, splice: float, generator: np.random.Generator
) -> list[SelectorInput]:
    """As many mails as there are: each once, or else by weight."""
    count = len(inputs)
    rows = generator.permutation(count) if weights is None else generator.choice(count, count, p=weights)
    drawn = [inputs[row] for row in rows]
    honest = [mail for mail in drawn if not mail.label]
    for place in np.flatnonzero(generator.random(count) < splice * bool(honest)):
        drawn[place] = _spliced(drawn[place], honest[generator.integers(len(honest))])
    return drawn


def _spliced(mail: SelectorInput, honest: SelectorInput) -> SelectorInput:
    """Honest sentences change no mail's label."""
    priors = [prior for prior in (mail.prior, honest.prior) if prior is not None]
    return SelectorInput(mail.rows + honest.rows, mail.label, np.concatenate(priors) if priors else None)
