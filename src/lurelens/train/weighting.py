"""Labelled mail, prepared for fitting: lure labels, weights, and folds that leave whole sources out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from lurelens.data.examples import Example
from lurelens.data.labels import is_harmful
from lurelens.data.lures import Lures, is_hit, is_same_sentence, lures_in
from lurelens.train.written import SOURCE as WRITTEN

EARLIEST_YEAR = 2015
OLD_MAIL = 0.3  # how often it is drawn, beside recent mail
WRITTEN_WEIGHT = 0.3  # at full weight it cost accuracy on real mail of held-out sources


def with_lures(examples: Sequence[Example], lures: dict[str, Lures]) -> list[Example]:
    """The examples, with `lures`, `kind` and `ask` columns where the file has them for training."""
    fitted = {name: entry for name, entry in lures.items() if entry.split in (None, "train")}
    return [
        replace(example, columns={**example.columns, "lures": entry.sentences, "kind": entry.kind, "ask": entry.ask})
        if (entry := fitted.get(str(example.columns.get("id"))))
        else example
        for example in examples
    ]


def lure_grades(example: Example) -> dict[str, int]:
    """Each distinct sentence: 2 if it is the best lure, 1 if another, else 0. Empty when no lure is marked."""
    lures = lures_in(example.columns)
    if not (lures and example.message):
        return {}
    texts = (example.message.text[start:end] for start, end in example.message.spans)
    shown = dict(zip(example.sentences, texts, strict=True))
    grades = {
        plain: 2 if is_same_sentence(text, lures[0]) else int(any(is_same_sentence(text, lure) for lure in lures[1:]))
        for plain, text in shown.items()
    }
    if any(grades.values()):
        return grades
    # The lures were cut elsewhere than the sentences.
    return {plain: is_hit(text, lures) + is_hit(text, lures[:1]) for plain, text in shown.items()}


def labels_of(examples: Sequence[Example]) -> np.ndarray:
    return np.array([is_harmful(example.label) for example in examples])


def column_of(examples: Sequence[Example], name: str) -> np.ndarray:
    return np.array([str(example.columns.get(name) or "") for example in examples])


def balance(examples: Sequence[Example]) -> np.ndarray:
    """Weights, 1 on average, under which no source drowns the rest and no language leans far to one label."""
    labels = labels_of(examples)
    names, languages = column_of(examples, "source"), column_of(examples, "lang")
    # The written mail is all that there is of some languages, so each of its languages counts as a source.
    sources = list(zip(names, labels, np.where(names == WRITTEN, languages, ""), strict=True))
    sizes = Counter(sources)
    weights = np.array([sizes[source] ** -0.5 for source in sources]) * np.where(names == WRITTEN, WRITTEN_WEIGHT, 1)
    for language in set(languages):
        harmful, harmless = (languages == language) & labels, (languages == language) & ~labels
        lean = np.clip((weights[harmless].sum() + 0.1) / (weights[harmful].sum() + 0.1), 0.1, 10) ** 0.25
        weights[harmful] *= lean
        weights[harmless] /= lean
    return weights * len(weights) / np.where(labels, weights[labels].sum(), weights[~labels].sum()) / 2


def drawing_weights(examples: Sequence[Example], twins: float) -> np.ndarray:
    """Balanced, and leaning to today's mail. Templates and model-written mail count `twins` times."""
    weights = balance(examples) * np.where(is_recent(examples), 1, OLD_MAIL)
    return weights * np.where(np.isin(column_of(examples, "origin"), ("template", "model-written")), twins, 1)


def assign_folds(examples: Sequence[Example], count: int) -> np.ndarray:
    """A fold for each example; -1 for the project's written mail, which is always trained on.

    Honest mail is held out by source and phishing by source and year, which is how new mail differs from old.
    Validation mail, and data with too few sources, is split by group, which is a sender or a campaign, or else by row.
    """
    labels, sources = labels_of(examples), column_of(examples, "source")
    years, groups = column_of(examples, "year"), column_of(examples, "group")
    is_validation = np.array([example.is_validation for example in examples])
    folds = np.full(len(examples), -1)
    for label, by_group in product((False, True), repeat=2):
        rows = np.flatnonzero((labels == label) & (is_validation == by_group) & (sources != WRITTEN))
        names = [f"{sources[row]} {years[row] if label else ''}" for row in rows]
        if by_group or len(set(names)) < count:
            names = [groups[row] or str(row) for row in rows]
        members = defaultdict(list)
        for name, row in zip(names, rows, strict=True):
            members[name].append(row)
        # In order of name, so that related sources fall in different folds.
        for number, name in enumerate(sorted(members)):
            folds[members[name]] = number % count
    return folds


def is_recent(examples: Sequence[Example]) -> np.ndarray:
    """Mail of no stated year is taken to be."""
    return np.array([not year.isdigit() or int(year) >= EARLIEST_YEAR for year in column_of(examples, "year")])
