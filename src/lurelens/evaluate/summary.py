"""From outcomes to the results of `lurelens evaluate`. docs/evaluation.md defines each measure."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from lurelens.evaluate.measures import Measure, bootstrap, macro_f1, mean, ranking, rates, share
from lurelens.evaluate.outcomes import CHOICES, GROUPINGS, Outcome
from lurelens.judge.verdict import FLAGGED


def summarise(outcomes: Sequence[Outcome], model: str, classes: Sequence[str] = ()) -> dict[str, Any]:
    """Unreadable mail counts as not flagged, and is left out of what needs a score."""
    labels = _labels(outcomes)
    scored = [outcome for outcome in outcomes if outcome.score is not None]
    with_text = [outcome for outcome in outcomes if outcome.text_score is not None]
    results: dict[str, Any] = {
        "model": model,
        "mails": len(outcomes),
        "phishing_mails": int(labels.sum()),
        "unreadable": len(outcomes) - len(scored),
        "overall": rates(labels, np.array([outcome.verdict in FLAGGED for outcome in outcomes]))
        | ranking(_labels(scored), np.array([outcome.score for outcome in scored])),
        "verdicts": _verdict_rates(outcomes),
        "text_alone": ranking(_labels(with_text), np.array([outcome.text_score for outcome in with_text])),
        "sentence": {choice: _sentence_measures(with_text, choice) for choice in CHOICES},
        "by": {},
    }
    for grouping in GROUPINGS:
        groups: dict[str, list[Outcome]] = {}
        for outcome in outcomes:
            if name := outcome.groups[grouping]:
                groups.setdefault(name, []).append(outcome)
        if groups:
            results["by"][grouping] = {name: _verdict_rates(groups[name]) for name in sorted(groups)}
    if all(outcome.label in classes for outcome in outcomes) and any(o.category in classes for o in outcomes):
        own, guessed = np.array([(outcome.label, outcome.category or "") for outcome in outcomes]).T
        results["classes"] = {"accuracy": share(own == guessed), "macro_f1": bootstrap(macro_f1, own, guessed)}
    elif named := [o for o in outcomes if o.harmful and o.groups["kind"] and o.verdict in FLAGGED]:
        results["categories"] = {
            "named": share([outcome.category is not None for outcome in named]),
            "right_when_named": share([o.category == o.groups["kind"] for o in named if o.category]),
        }
    return results


def _labels(outcomes: Sequence[Outcome]) -> np.ndarray:
    return np.array([outcome.harmful for outcome in outcomes], bool)


def _verdict_rates(outcomes: Sequence[Outcome]) -> dict[str, Measure | None]:
    labels = _labels(outcomes)
    phishing = np.array([outcome.verdict == "phishing" for outcome in outcomes])
    flagged = np.array([outcome.verdict in FLAGGED for outcome in outcomes])
    return {
        "phishing_recall": share(phishing[labels]),
        "phishing_fpr": share(phishing[~labels]),
        "flagged_recall": share(flagged[labels]),
        "flagged_fpr": share(flagged[~labels]),
    }


def _sentence_measures(outcomes: Sequence[Outcome], choice: str) -> dict[str, Measure | None]:
    probes = [(outcome.harmful, outcome.probes[choice]) for outcome in outcomes]
    from_sentence = rates(_labels(outcomes), np.array([probe.says_phishing for _, probe in probes], bool))
    return {
        "label_accuracy": from_sentence.pop("accuracy"),
        **from_sentence,
        "cognitive_true_positive": share([probe.has_cue for harmful, probe in probes if harmful]),
        "reader_accuracy": share(
            [
                probe.reader_says_phishing == harmful
                for harmful, probe in probes
                if probe.reader_says_phishing is not None
            ]
        ),
        "labelled_lure": share([probe.is_same_lure for _, probe in probes if probe.is_same_lure is not None]),
        "best_lure": share([probe.is_best_lure for _, probe in probes if probe.is_best_lure is not None]),
        "lure_hit": share([probe.is_lure for _, probe in probes if probe.is_lure is not None]),
        "fall_without_three": mean([outcome.falls[choice] for outcome in outcomes if choice in outcome.falls]),
    }
