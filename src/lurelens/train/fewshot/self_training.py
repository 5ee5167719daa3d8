"""Learning from unlabelled mail, by guessing its labels, the surest first."""

import math
from typing import Any

import numpy as np
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.class_weight import compute_sample_weight

from lurelens.train.fewshot.readout import fit_readout

SHARES = (1 / 3, 2 / 3, 1, 1, 1, 1, 1)  # of each class's guesses that each round learns from
ALL_GUESSES = 4.0  # their weight together, against the labels'; no guess weighs more than a label
RIDGE = 0.15
FOLDS = 5
LEAST_ACCURACY = 0.9  # weaker guesses drift to whatever divides the mail most, such as its topic
MOST_GROWTH = 1.5  # of a class's guesses. A rare class that grows more has swallowed mail that no shot is like
MOST_LABELS = 500  # the cost grows with the cube of the rows, and so many labels need no guesses


def fit_with_guesses(features: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Weights, biases, and how many of the sparse rows past the labelled ones were learnt from: all or none."""
    known, unknown = np.split(np.arange(features.shape[0]), [len(labels)])
    if len(unknown) and len(known) <= MOST_LABELS and np.bincount(labels).min() >= FOLDS:
        likeness = (features @ features.T).toarray()
        if _guesses_help(likeness, labels, unknown):
            guesses = _self_train(likeness, known, labels, unknown)[unknown].argmax(1)
            if not _has_drifted(likeness, labels, guesses):
                importance = _importance(labels, guesses, len(unknown))
                return *fit_readout(features, np.concatenate([labels, guesses]), importance=importance), len(unknown)
    return *fit_readout(features[known], labels), 0


def _guesses_help(likeness: np.ndarray, labels: np.ndarray, unknown: np.ndarray) -> bool:
    """Whether, on labelled mail that is held out in turn, the result is accurate and no worse than without them."""

    def count_right(extra: np.ndarray) -> int:
        return sum(
            np.sum(_self_train(likeness, kept, labels[kept], extra)[held].argmax(1) == labels[held])
            for kept, held in StratifiedKFold(FOLDS).split(labels, labels)
        )

    return count_right(unknown) >= max(count_right(unknown[:0]), LEAST_ACCURACY * len(labels))


def _has_drifted(likeness: np.ndarray, labels: np.ndarray, guesses: np.ndarray) -> bool:
    """Whether a class has far more guesses than the labels alone give it. Held-out labels cannot show that."""
    known = np.arange(len(labels))
    first = _self_train(likeness, known, labels, known[:0])[len(labels) :].argmax(1)
    before, after = (np.bincount(each, minlength=labels.max() + 1) + 1 for each in (first, guesses))
    return bool((after > MOST_GROWTH * before).any())


def _self_train(likeness: np.ndarray, known: np.ndarray, labels: np.ndarray, unknown: np.ndarray) -> np.ndarray:
    """Class scores for every row. Each round guesses afresh."""
    scores = held_out_scores(likeness, known, labels, compute_sample_weight("balanced", labels))
    for share in SHARES if len(unknown) else ():
        rows = unknown[_surest(scores[unknown], share)]
        guesses = scores[rows].argmax(1)
        importance = _importance(labels, guesses, len(unknown))
        scores = held_out_scores(likeness, np.concatenate([known, rows]), np.concatenate([labels, guesses]), importance)
    return scores


def held_out_scores(likeness: np.ndarray, rows: np.ndarray, labels: np.ndarray, importance: np.ndarray) -> np.ndarray:
    """Kernel ridge regression on `rows`. Each of them is scored as if left out, or every guess would confirm itself."""
    targets = np.eye(labels.max() + 1)[labels]
    system = np.ones((len(rows) + 1, len(rows) + 1))  # the last row and column are the intercept's
    system[:-1, :-1], system[-1, -1] = likeness[np.ix_(rows, rows)] + np.diag(RIDGE / importance), 0
    inverse = np.linalg.inv(system)
    solution = inverse[:, :-1] @ targets
    scores = likeness[:, rows] @ solution[:-1] + solution[-1]
    scores[rows] = targets - solution[:-1] / np.diag(inverse)[:-1, None]
    return scores


def _importance(labels: np.ndarray, guesses: np.ndarray, unknown: int) -> np.ndarray:
    """The classes count alike. The sum is that of the labels alone, so that guesses make the model no surer."""
    guess_weight = min(1.0, ALL_GUESSES * len(labels) / unknown)
    weights = np.concatenate(
        [compute_sample_weight("balanced", labels), guess_weight * compute_sample_weight("balanced", guesses)]
    )
    return weights * len(labels) / weights.sum()


def _surest(scores: np.ndarray, share: float) -> np.ndarray:
    """That share of the rows guessed to be in each class, by their lead over the runner-up."""
    ranked = np.sort(scores, 1)
    order = np.argsort(ranked[:, -2] - ranked[:, -1])
    by_class = [order[scores[order].argmax(1) == label] for label in range(scores.shape[1])]
    return np.concatenate([rows[: math.ceil(share * len(rows))] for rows in by_class])
