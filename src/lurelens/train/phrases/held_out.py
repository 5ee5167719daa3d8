"""Scoring mail with models that were fitted without its source or sender."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from lurelens.data.examples import Example
from lurelens.progress import track
from lurelens.signals.findings import examine
from lurelens.train.calibrate import HeldOut, capped_weights
from lurelens.train.phrases.fit import Fitter
from lurelens.train.weighting import assign_folds, column_of, is_recent, labels_of
from lurelens.train.written import SOURCE as WRITTEN

if TYPE_CHECKING:
    from lurelens.train.reader.run import ReaderTrainer

FOLDS, READER_FOLDS = 5, 3
MOST_OF_A_SOURCE = 400  # mails that are scored
LARGEST_SOURCE, LARGEST_GROUP = 100, 3  # how many mails a source counts for, and a group of validation mail
PASSAGE_RATE = 0.02  # of long honest mail, whose worst passage may read like phishing


def choose_held_out(examples: Sequence[Example], seed: int) -> np.ndarray:
    """The rows to calibrate on: validation mail, and today's mail that nobody invented for a study."""
    sources, labels = column_of(examples, "source"), labels_of(examples)
    is_validation = np.array([example.is_validation for example in examples])
    chosen = is_recent(examples) & ~np.isin(column_of(examples, "origin"), ("study", "model-written"))
    if min((chosen & labels).sum(), (chosen & ~labels).sum()) < LARGEST_SOURCE:
        chosen = sources != WRITTEN
    shares = capped_weights(
        list(zip(sources, labels, strict=True)), MOST_OF_A_SOURCE if len(set(sources)) > 5 else 5000
    )
    return np.flatnonzero(is_validation | chosen & (np.random.default_rng(seed).random(len(examples)) < shares))


def phrase_scores(fitter: Fitter, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, list[range]]:
    """For each row, what `PhraseModel.scores` gives."""
    folds = assign_folds(fitter.examples, FOLDS)
    whole, passage, places = np.zeros(len(rows)), np.zeros(len(rows)), [range(0)] * len(rows)
    for fold in track(range(FOLDS), "Leaving sources out"):
        model = fitter.fit(folds != fold)
        for place in np.flatnonzero(folds[rows] == fold):
            whole[place], passage[place], places[place] = model.scores(fitter.examples[rows[place]].sentences)
    return whole, passage, places


def passage_shift(passage: np.ndarray, labels: np.ndarray) -> float:
    """What to add to passage scores: a long mail has many passages, and one is bound to be unlucky."""
    honest = passage[~labels & np.isfinite(passage)]
    return float(np.clip(-np.quantile(honest, 1 - PASSAGE_RATE), -1.0, 0.25)) if len(honest) else -0.5


def reader_scores(trainer: "ReaderTrainer", rows: np.ndarray, focus: Sequence[range | None]) -> np.ndarray:
    folds = assign_folds(trainer.examples, READER_FOLDS)
    scores = np.zeros(len(rows))
    for fold in range(READER_FOLDS):
        reader = trainer.reader(folds != fold, f"fold-{fold + 1}")
        for place in track(np.flatnonzero(folds[rows] == fold).tolist(), "Reading held-out mail"):
            scores[place] = reader.read(trainer.examples[rows[place]].sentences, focus[place]).logit
    return scores


def describe(examples: Sequence[Example], text: np.ndarray, reader: np.ndarray | None) -> HeldOut:
    labels, origins = labels_of(examples), column_of(examples, "origin")
    is_validation = np.array([example.is_validation for example in examples])
    facts = [examine(example.message) if example.message else None for example in examples]
    groups = [group or str(row) for row, group in enumerate(column_of(examples, "group"))]
    by_source = capped_weights(list(zip(column_of(examples, "source"), labels, strict=True)), LARGEST_SOURCE)
    kinds = np.select(
        [is_validation & (column_of(examples, "kind") == "organisation"), is_validation, origins == "template"],
        ["validation, organisations", "validation", "template"],
        "other",
    )
    return HeldOut(
        labels=labels,
        weights=np.where(is_validation, capped_weights(groups, LARGEST_GROUP), by_source),
        kinds=kinds,
        text=text,
        reader=reader,
        codes=[{finding.code for finding in found.findings} if found else set() for found in facts],
        has_real_sender=np.isin(origins, ("real", "template", "")) & [bool(found and found.sender) for found in facts],
        is_text_only=np.array([not found or found.is_text_only for found in facts]),
    )
