"""Joining text and findings into one calibrated score, from scores of mail that its model was not fitted on."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lurelens.data.examples import Example
from lurelens.judge.combiner import Combiner
from lurelens.signals.codes import CODES
from lurelens.signals.findings import find_all
from lurelens.signals.sender import read_sender
from lurelens.train.phrases.data import column_of, labels_of

# Fitting moves a finding's weight from its prior by at most LEEWAY, since the honest mail with real headers in public
# collections is old and narrow. A finding that no training mail has keeps its prior.
PRIORS = {name: code.prior for name, code in CODES.items()}
LEEWAY = 0.5  # as a share of the prior
PRIOR_STRENGTH = 5.0  # in mails

# False-positive rates aimed at, on sources that were left out.
PHISHING_RATE = 0.01
TEXT_ONLY_RATE = 0.03  # of `phishing`, when there is only text to go on
SUSPICIOUS_RATE = 0.075
PASSAGE_RATE = 0.03  # the part of it spent on finding lures in filler
EARLIEST_YEAR = 2015
LARGEST_SOURCE = 100  # in these rates no source counts for more mails


class Calibration(NamedTuple):
    combiner: Combiner
    passage_shift: float  # to add to the passage bias
    scores: np.ndarray  # of the examples


def calibrate(examples: Sequence[Example], whole: np.ndarray, passage: np.ndarray) -> Calibration:
    labels = labels_of(examples)
    sources = list(zip(column_of(examples, "source"), labels, strict=True))
    sizes = Counter(sources)
    weights = np.array([min(1, LARGEST_SOURCE / sizes[source]) for source in sources])
    codes = [
        {finding.code for finding in find_all(example.message)} if example.message else set() for example in examples
    ]
    present = np.array([[code in found for code in PRIORS] for found in codes], float)

    slope, bias = _fit_logistic(
        np.stack((whole, np.ones(len(whole))), 1), labels, weights, 0.0, np.array([3.0, 0.0]), 10.0
    )
    # Invented senders agree with their links by construction, so findings are weighed on real mail only.
    is_real = np.isin(column_of(examples, "origin"), ("real", ""))
    real = is_real & np.array(
        [example.message is not None and read_sender(example.message) is not None for example in examples]
    )
    priors = np.array(list(PRIORS.values()))
    finding_weights = priors
    if len(set(labels[real])) == 2:
        finding_weights = _fit_logistic(
            present[real], labels[real], weights[real], slope * whole[real] + bias, priors, LEEWAY * abs(priors)
        )

    def logits(text: np.ndarray) -> np.ndarray:
        return slope * text + bias + present @ finding_weights

    honest = _todays_honest_mail(examples, labels)

    def threshold(values: np.ndarray, rate: float) -> float:
        return float(np.quantile(values[honest], 1 - rate, weights=weights[honest], method="inverted_cdf"))

    suspicious = threshold(logits(whole), SUSPICIOUS_RATE - PASSAGE_RATE)
    by_passage = np.where(logits(whole) < suspicious, logits(passage), -np.inf)
    shift = float(np.clip((suspicious - threshold(by_passage, PASSAGE_RATE)) / slope, -1.0, 0.25))
    final = logits(np.maximum(whole, passage + shift))
    # Where held-out mail is easy, the rates alone would flag mail that is more likely honest than not.
    suspicious = max(suspicious, -0.5)
    phishing = max(threshold(final, PHISHING_RATE), suspicious, 1.0)
    text_only = np.clip(
        threshold(slope * np.maximum(whole, passage + shift) + bias, TEXT_ONLY_RATE), max(suspicious, 0.5), phishing
    )
    levels = {"suspicious": suspicious, "phishing": phishing, "text_only": text_only}
    thresholds = {name: round(float(expit(level)), 4) for name, level in levels.items()}
    findings = dict(zip(PRIORS, finding_weights.round(2).tolist(), strict=True))
    return Calibration(
        Combiner(thresholds, round(float(slope), 3), round(float(bias), 3), findings), shift, expit(final)
    )


def _todays_honest_mail(examples: Sequence[Example], labels: np.ndarray) -> np.ndarray:
    """The mail that the false-positive rates are about: neither invented for a study or by a model, nor old."""
    is_old = np.array([year.isdigit() and int(year) < EARLIEST_YEAR for year in column_of(examples, "year")])
    todays = ~labels & ~is_old & ~np.isin(column_of(examples, "origin"), ("study", "model-written"))
    return todays if todays.sum() >= 1 / PHISHING_RATE else ~labels


def _fit_logistic(
    inputs: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    offset: np.ndarray | float,
    priors: np.ndarray,
    leeway: np.ndarray | float,
) -> np.ndarray:
    """Logistic regression with both labels weighing the same, each coefficient drawn to its prior and kept near it."""
    weights = weights * weights.sum() / np.where(labels, weights[labels].sum(), weights[~labels].sum()) / 2

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ coefficients + offset
        drift = coefficients - priors
        value = weights @ (np.logaddexp(0, logits) - labels * logits) + PRIOR_STRENGTH * drift @ drift / 2
        return value, inputs.T @ (weights * (expit(logits) - labels)) + PRIOR_STRENGTH * drift

    return minimize(loss, priors, jac=True, bounds=list(zip(priors - leeway, priors + leeway, strict=True))).x
