"""Labelled mail, prepared for the phrase model: lure labels, weights, and folds that leave whole sources out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lurelens.data.examples import Example
from lurelens.data.labels import is_harmful
from lurelens.data.lures import Lures, is_hit
from lurelens.train.written import SOURCE as WRITTEN

FOLDS = 5
WRITTEN_WEIGHT = 0.4  # at full weight it cost accuracy on real mail of held-out sources


def with_lures(examples: Sequence[Example], lures: dict[str, Lures]) -> list[Example]:
    """The examples, with `lures` and `kind` columns where the file has them for training."""
    fitted = {name: entry for name, entry in lures.items() if entry.split in (None, "train")}
    return [
        replace(example, columns={**example.columns, "lures": entry.sentences, "kind": entry.kind})
        if (entry := fitted.get(str(example.columns.get("id"))))
        else example
        for example in examples
    ]


def lure_grades(example: Example) -> dict[str, int]:
    """Each distinct sentence: 2 if it is the best lure, 1 if another, else 0. Empty when no lure is marked."""
    lures = example.columns.get("lures")
    if not (lures and example.message):
        return {}
    lures = [lures] if isinstance(lures, str) else lures
    shown = (example.message.text[start:end] for start, end in example.message.spans)
    return {
        plain: is_hit(text, lures) + is_hit(text, lures[:1])
        for plain, text in zip(example.sentences, shown, strict=True)
    }


def labels_of(examples: Sequence[Example]) -> np.ndarray:
    return np.array([is_harmful(example.label) for example in examples])


def column_of(examples: Sequence[Example], name: str) -> np.ndarray:
    return np.array([str(example.columns.get(name) or "") for example in examples])


def balance(examples: Sequence[Example]) -> np.ndarray:
    """Weights, 1 on average, under which no source drowns the rest and no language leans far to one label."""
    labels = labels_of(examples)
    sources = list(zip(column_of(examples, "source"), labels, strict=True))
    sizes = Counter(sources)
    weights = np.array([sizes[source] ** -0.5 * (WRITTEN_WEIGHT if source[0] == WRITTEN else 1) for source in sources])
    languages = column_of(examples, "lang")
    for language in set(languages):
        harmful, harmless = (languages == language) & labels, (languages == language) & ~labels
        lean = np.clip((weights[harmless].sum() + 0.1) / (weights[harmful].sum() + 0.1), 0.1, 10) ** 0.25
        weights[harmful] *= lean
        weights[harmless] /= lean
    return weights * len(weights) / np.where(labels, weights[labels].sum(), weights[~labels].sum()) / 2


def assign_folds(examples: Sequence[Example]) -> np.ndarray:
    """A fold for each example; -1 for the project's written mail, which is always trained on.

    Honest mail is held out by source and phishing by source and year, which is how new mail differs from old.
    Data with too few sources is split by group or row.
    """
    labels, sources = labels_of(examples), column_of(examples, "source")
    years, groups = column_of(examples, "year"), column_of(examples, "group")
    folds = np.full(len(examples), -1)
    for label in (False, True):
        rows = np.flatnonzero((labels == label) & (sources != WRITTEN))
        names = [f"{sources[row]} {years[row] if label else ''}" for row in rows]
        if len(set(names)) < FOLDS:
            names = [groups[row] or str(row) for row in rows]
        members = defaultdict(list)
        for name, row in zip(names, rows, strict=True):
            members[name].append(row)
        # In order of name, so that related sources fall in different folds.
        for number, name in enumerate(sorted(members)):
            folds[members[name]] = number % FOLDS
    return folds
