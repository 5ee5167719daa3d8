"""The results as one self-contained page, with ROC and calibration plots and the worst errors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lurelens.evaluate.measures import roc_curve
from lurelens.evaluate.outcomes import Outcome
from lurelens.evaluate.tables import headline, tables
from lurelens.judge.verdict import FLAGGED
from lurelens.render.pages import templates

WORST = 15
BINS = 10


def to_html(results: dict[str, Any], outcomes: Sequence[Outcome]) -> str:
    scored = sorted(
        (outcome for outcome in outcomes if outcome.score is not None), key=lambda outcome: outcome.score or 0
    )
    labels = np.array([outcome.harmful for outcome in scored], bool)
    scores = np.array([outcome.score for outcome in scored], float)
    plots = []
    if 0 < labels.sum() < len(labels):
        bins = np.minimum((scores * BINS).astype(int), BINS - 1)
        observed = [(scores[bins == place].mean(), labels[bins == place].mean()) for place in np.unique(bins)]
        plots = [
            ("ROC", "false-positive rate", "recall", _points(np.column_stack(roc_curve(labels, scores))), False),
            ("Calibration", "mean score, in ten bins", "share that is phishing", _points(np.array(observed)), True),
        ]
    errors = {
        "Worst false alarms": [o for o in reversed(scored) if not o.harmful and o.verdict in FLAGGED][:WORST],
        "Worst misses": [o for o in scored if o.harmful and o.verdict not in FLAGGED][:WORST],
    }
    page = templates().get_template("evaluation.html")
    return page.render(headline=headline(results), tables=list(tables(results)), plots=plots, errors=errors)


def _points(shares: np.ndarray) -> list[tuple[int, int]]:
    """On a square of 300, whose y axis points down."""
    return list(dict.fromkeys((round(300 * x), round(300 * (1 - y))) for x, y in shares.tolist()))
