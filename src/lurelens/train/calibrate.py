"""The judge's weights and thresholds, from scores of mail that its models were not fitted on."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from lurelens.judge.combiner import Combiner, SecondReading
from lurelens.signals.codes import CODES, Rule

PRIORS = np.array([code.prior for code in CODES.values()])
# Public honest mail with its headers is narrow, so a weight stays within these multiples of its prior.
LEAST, MOST = 0.5, 1.5
PRIOR_STRENGTH = 1.5  # in mails
WORDS_LIMIT = 6.0

# The shares of each kind of held-out honest mail that may be flagged, and called phishing. The strictest decides.
RATES = {
    "validation": (0.02, 0.007),
    "validation, organisations": (0.025, 0.015),
    "template": (0.015, 0.003),
    "other": (0.075, 0.005),
}
TEXT_ONLY_RATES = (0.1, 0.025)
FEWEST_FOR_A_RATE = 50
MISSED_BY_FIRST_PASS = 0.003  # of the phishing that a second reading of everything would flag


@dataclass(frozen=True)
class HeldOut:
    """A value for each mail."""

    labels: np.ndarray
    weights: np.ndarray  # so that no source or sender counts for much
    kinds: np.ndarray  # a key of `RATES`
    text: np.ndarray  # the text model's score
    reader: np.ndarray | None
    codes: Sequence[set[str]]
    has_real_sender: np.ndarray  # or is a template, which stands for a small firm
    is_text_only: np.ndarray


def calibrate(mail: HeldOut, leniency: float = 1.0) -> Combiner:
    """`leniency` multiplies the shares of honest mail that may be flagged."""
    first = _fit_words(mail, mail.text)
    second = _fit_words(mail, mail.text, mail.reader) if mail.reader is not None else None
    first_words = _inputs(mail.text) @ first
    words = first_words if second is None else _inputs(mail.text, mail.reader) @ second
    present = np.array([[code in found for code in CODES] for found in mail.codes], float)
    scale, base, findings = _fit_findings(mail, words, present)
    words, first_words = (np.clip(scale * values, -WORDS_LIMIT, WORDS_LIMIT) for values in (words, first_words))

    has_floor = present @ [code.rule is Rule.FLOOR for code in CODES.values()] > 0
    logits = words + base + present @ findings
    suspicious, phishing = _thresholds(mail, logits, has_floor, leniency)
    # Every mail can be pasted, so all of them say how words alone should be judged.
    alone = [_quantile(words, mail.weights * ~mail.labels, rate) for rate in TEXT_ONLY_RATES]
    base_text_only = suspicious - max(alone[0], -1.0)
    levels = {
        "suspicious": suspicious,
        "phishing": phishing,
        "text_only": max(alone[1], alone[0], 0.5) + base_text_only,
    }
    combiner = Combiner(
        thresholds={name: round(float(expit(level)), 4) for name, level in levels.items()},
        text=_rounded(scale * first[0]),
        bias=_rounded(scale * first[1]),
        findings=dict(zip(CODES, map(_rounded, findings), strict=True)),
        words_limit=WORDS_LIMIT,
        base=_rounded(base),
        base_text_only=_rounded(base_text_only),
    )
    if second is None:
        return combiner
    caught = mail.labels & (logits >= suspicious) & ~mail.is_text_only
    from_logit = -_quantile(-(logits - words + first_words), mail.weights * caught, MISSED_BY_FIRST_PASS)
    text, reader, bias = map(_rounded, scale * second)
    from_score = round(float(expit(min(from_logit, suspicious - 1))), 4)
    return replace(combiner, second=SecondReading(text, reader, bias, from_score))


def capped_weights(names: Sequence[object], most: int) -> np.ndarray:
    """Under these, the mails of one name count for at most `most`."""
    sizes = Counter(names)
    return np.array([min(1, most / sizes[name]) for name in names])


def _inputs(*scores: np.ndarray | None) -> np.ndarray:
    return np.column_stack([*scores, np.ones_like(scores[0])])  # type: ignore[list-item]


def _fit_words(mail: HeldOut, *scores: np.ndarray) -> np.ndarray:
    priors = np.array([3.0, *[0.5] * (len(scores) - 1), 0.0])
    bounds = [(0.05, None)] * len(scores) + [(None, None)]
    return _fit_logistic(_inputs(*scores), mail.labels, mail.weights, priors, bounds)


def _fit_findings(mail: HeldOut, words: np.ndarray, present: np.ndarray) -> tuple[float, float, np.ndarray]:
    """The factor for the words, the base, and each finding's weight. One that no mail has keeps its prior."""
    real = mail.has_real_sender
    if len(set(mail.labels[real])) < 2:
        return 1.0, -1.0, PRIORS
    bounds = [(0.7, 1.3), (-4.0, 0.0), *map(_bounds, PRIORS)]
    inputs = np.column_stack((_inputs(words), present))[real]
    fitted = _fit_logistic(inputs, mail.labels[real], mail.weights[real], np.array([1.0, -1.0, *PRIORS]), bounds)
    return fitted[0], fitted[1], fitted[2:]


def _bounds(prior: float) -> tuple[float, float]:
    """A credit must outweigh alarming words, which few of the real notices at hand have."""
    return (LEAST * prior, MOST * prior) if prior >= 0 else (MOST * prior, prior)


def _thresholds(mail: HeldOut, logits: np.ndarray, has_floor: np.ndarray, leniency: float) -> tuple[float, float]:
    # Where held-out mail is easy, the rates alone would flag mail that is far more likely honest than not.
    suspicious, phishing = -1.5, 0.0
    honest = ~mail.labels & ~mail.is_text_only
    for kind, (flagged_rate, phishing_rate) in RATES.items():
        chosen = honest & np.char.startswith(mail.kinds, kind)
        if chosen.sum() >= FEWEST_FOR_A_RATE:
            weights = mail.weights * chosen
            by_floor = np.average(has_floor, weights=weights)
            rate = max(leniency * flagged_rate - by_floor, leniency * flagged_rate / 2)
            suspicious = max(suspicious, _quantile(logits, weights * ~has_floor, rate))
            phishing = max(phishing, _quantile(logits, weights, phishing_rate))
    return suspicious, max(phishing, suspicious)


def _quantile(values: np.ndarray, weights: np.ndarray, rate: float) -> float:
    """Just above all but `rate` of the values."""
    if not weights.any():
        return 0.0
    return float(np.quantile(values, 1 - rate, weights=weights, method="inverted_cdf")) + 1e-3


def _rounded(weight: float) -> float:
    return round(float(weight), 3)


def _fit_logistic(
    inputs: np.ndarray, labels: np.ndarray, weights: np.ndarray, priors: np.ndarray, bounds: Sequence
) -> np.ndarray:
    """Logistic regression with both labels weighing the same, and each coefficient drawn to its prior."""
    weights = weights * weights.sum() / np.where(labels, weights[labels].sum(), weights[~labels].sum()) / 2

    def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
        logits = inputs @ coefficients
        drift = coefficients - priors
        value = weights @ (np.logaddexp(0, logits) - labels * logits) + PRIOR_STRENGTH * drift @ drift / 2
        return value, inputs.T @ (weights * (expit(logits) - labels)) + PRIOR_STRENGTH * drift

    return minimize(loss, priors, jac=True, bounds=bounds).x
