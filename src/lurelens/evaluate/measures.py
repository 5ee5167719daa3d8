"""Measures of a detector, each with a 95% interval."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 200
_Z = 1.96


@dataclass(frozen=True)
class Measure:
    value: float
    low: float
    high: float
    count: int  # of the mails that it rests on


def share(hits: Sequence[bool] | np.ndarray) -> Measure | None:
    """A proportion, with Wilson's interval; None of nothing."""
    count = len(hits)
    if not count:
        return None
    value = float(np.mean(hits))
    centre = value + _Z**2 / (2 * count)
    half = _Z * math.sqrt(value * (1 - value) / count + _Z**2 / (4 * count**2))
    scale = 1 + _Z**2 / count
    return Measure(
        value, min(value, max(0.0, (centre - half) / scale)), max(value, min(1.0, (centre + half) / scale)), count
    )


def bootstrap(statistic: Callable[..., float], strata: np.ndarray, *columns: np.ndarray) -> Measure | None:
    """`statistic(strata, *columns)`, with the interval from resampling within each stratum, usually each label."""
    if not len(strata):
        return None
    generator = np.random.default_rng(0)
    groups = [np.flatnonzero(strata == stratum) for stratum in np.unique(strata)]
    values = []
    for _ in range(RESAMPLES):
        rows = np.concatenate([generator.choice(group, len(group)) for group in groups])
        values.append(statistic(strata[rows], *(column[rows] for column in columns)))
    value = statistic(strata, *columns)
    low, high = np.quantile(values, (0.025, 0.975)).tolist()
    return Measure(value, min(low, value), max(high, value), len(strata))


def mean(values: Sequence[float]) -> Measure | None:
    return bootstrap(lambda _, sample: float(sample.mean()), np.zeros(len(values)), np.array(values))


def f1(labels: np.ndarray, guesses: np.ndarray) -> float:
    return 2 * float((labels & guesses).sum()) / max(1, int(labels.sum() + guesses.sum()))


def macro_f1(labels: np.ndarray, guesses: np.ndarray) -> float:
    return float(np.mean([f1(labels == name, guesses == name) for name in np.unique(labels)]))


def roc_curve(labels: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """False- and true-positive rates at each distinct score, from (0, 0)."""
    order = np.argsort(-scores)
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    false, true = (np.append(0, hits[order].cumsum()[ends] / hits.sum()) for hits in (~labels, labels))
    return false, true


def auc(labels: np.ndarray, scores: np.ndarray) -> float:
    false, true = roc_curve(labels, scores)
    return float(np.trapezoid(true, false))


def recall_at_1_percent(labels: np.ndarray, scores: np.ndarray) -> float:
    false, true = roc_curve(labels, scores)
    return float(true[false <= 0.01].max())


def rates(labels: np.ndarray, guesses: np.ndarray) -> dict[str, Measure | None]:
    """What follows from yes-or-no answers."""
    has_both = 0 < labels.sum() < len(labels)
    return {
        "accuracy": share(labels == guesses),
        "f1": bootstrap(f1, labels, guesses) if has_both else None,
        "macro_f1": bootstrap(macro_f1, labels, guesses) if has_both else None,
        "fpr": share(guesses[~labels]),
        "fnr": share(~guesses[labels]),
    }


def ranking(labels: np.ndarray, scores: np.ndarray) -> dict[str, Measure | None]:
    """What follows from scores, whatever the threshold."""
    has_both = 0 < labels.sum() < len(labels)
    return {
        "auc": bootstrap(auc, labels, scores) if has_both else None,
        "recall_at_1pct_fpr": bootstrap(recall_at_1_percent, labels, scores) if has_both else None,
    }
