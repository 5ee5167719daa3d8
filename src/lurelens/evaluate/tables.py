"""The results as titled tables, which the terminal and the page both show."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from lurelens.evaluate.measures import Measure
from lurelens.safe_text import printable

_NAMES = {
    "accuracy": "Accuracy",
    "f1": "F1, phishing class",
    "macro_f1": "F1, macro",
    "fpr": "False-positive rate",
    "fnr": "False-negative rate",
    "auc": "AUC",
    "recall_at_1pct_fpr": "Recall at 1% FPR",
    "phishing_recall": "Recall: phishing",
    "phishing_fpr": "FPR: phishing",
    "flagged_recall": "Recall: flagged",
    "flagged_fpr": "FPR: flagged",
    "label_accuracy": "Label-Accuracy",
    "cognitive_true_positive": "Cognitive-True-Positive",
    "reader_accuracy": "Accuracy of an independent reader",
    "lure_hit": "Lure hit",
    "labelled_lure": "Is a labelled lure",
    "best_lure": "Is the best lure",
    "fall_without_three": "Fall in score without three such",
    "named": "Named, of flagged phishing",
    "right_when_named": "Right, when named",
}


class Table(NamedTuple):
    title: str
    rows: list[list[str]]  # the first is the header


def headline(results: dict[str, Any]) -> str:
    return (
        f"{printable(results['model'])} on {results['mails']:,} mails ({results['phishing_mails']:,} phishing, "
        f"{results['unreadable']:,} unreadable). Flagged means phishing or suspicious. Per cent, with 95% intervals."
    )


def tables(results: dict[str, Any]) -> Iterator[Table]:
    yield _by_measure(
        "Detection", {"whole": results["overall"] | results["verdicts"], "text alone": results["text_alone"]}
    )
    yield _by_measure(
        "From one sentence", {f"{choice} sentence": found for choice, found in results["sentence"].items()}
    )
    for section in ("classes", "categories"):
        if section in results:
            yield _by_measure(section.capitalize(), {"": results[section]})
    for grouping, groups in results["by"].items():
        rows = [["", "Mails", *(_NAMES[name] for name in results["verdicts"])]]
        for name, found in groups.items():
            count = sum(found[rate].count for rate in ("flagged_recall", "flagged_fpr") if found[rate])
            rows.append([printable(name), f"{count:,}", *map(_cell, found.values())])
        yield Table(f"By {'language' if grouping == 'lang' else grouping}", rows)


def to_text(results: dict[str, Any]) -> str:
    lines = [headline(results)]
    for title, rows in tables(results):
        rows = [[title, *rows[0][1:]], *rows[1:]]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]
    return "\n".join(lines) + "\n"


def _by_measure(title: str, columns: dict[str, dict[str, Measure | None]]) -> Table:
    names = [name for name, measure in next(iter(columns.values())).items() if measure]
    return Table(
        title,
        [["", *columns], *([_NAMES[name], *(_cell(found.get(name)) for found in columns.values())] for name in names)],
    )


def _cell(measure: Measure | None) -> str:
    return f"{100 * measure.value:.2f} ({100 * measure.low:.1f}–{100 * measure.high:.1f})" if measure else "–"
