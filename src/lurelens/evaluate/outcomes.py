"""Scanning labelled mail, and probing each explanation: what is kept of a mail for the measures."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import tee

from lurelens.data.labelled import cell_text
from lurelens.data.labels import is_harmful
from lurelens.data.lures import Lures, is_hit, is_same_sentence, lures_in
from lurelens.judge.judge import Judge
from lurelens.mail.parse import read_sentences
from lurelens.mail.sources.item import Item, batched
from lurelens.report import Report
from lurelens.scanner import Scanner
from lurelens.signals.cues import find_cues

GROUPINGS = ("source", "lang", "origin", "kind")
CHOICES = ("top", "random", "first")  # the model's sentence, and two controls
REMOVED = 3


@dataclass(slots=True)
class Probe:
    """What one chosen sentence says by itself."""

    says_phishing: bool
    reader_says_phishing: bool | None  # to an independently trained model
    has_cue: bool
    is_lure: bool | None  # by word pairs
    is_same_lure: bool | None
    is_best_lure: bool | None


@dataclass(slots=True)
class Outcome:
    source: str
    label: str
    harmful: bool
    verdict: str
    score: float | None
    category: str | None
    subject: str
    lure: str
    groups: dict[str, str]
    text_score: float | None = None  # without findings
    probes: dict[str, Probe] = field(default_factory=dict)
    falls: dict[str, float] = field(default_factory=dict)  # of the text's score, when sentences are removed


def judge_labelled(
    labelled: Iterable[tuple[str, Item]],
    scanner: Scanner,
    judge: Judge,
    lures: dict[str, Lures],
    reader: Judge | None = None,
) -> Iterator[Outcome]:
    settings = judge.folder.settings
    harmful_classes = settings.options.get("harmful", ["phishing"])
    classes = {name.casefold(): name for name in settings.classes}
    generator = random.Random(0)
    to_scan, to_label = tee(labelled)
    reports = (report for batch in batched(item for _, item in to_scan) for report in scanner.scan_batch(batch))
    for report, (label, item) in zip(reports, to_label, strict=True):
        label = classes.get(label.casefold(), label)
        known = lures.get(cell_text(item.columns.get("id")))
        groups = {name: cell_text(item.columns.get(name)) for name in GROUPINGS}
        groups["lang"] = groups["lang"] or cell_text(item.columns.get("language"))
        groups["kind"] = (known and known.kind) or groups["kind"]
        outcome = Outcome(
            report.source,
            label,
            label in harmful_classes if label in settings.classes else is_harmful(label),
            report.verdict,
            report.score,
            report.category,
            report.subject[:200],
            report.evidence[0].text if report.evidence else "",
            groups,
        )
        if report.evidence:
            _probe(outcome, report, judge, reader, known.sentences if known else lures_in(item.columns), generator)
        yield outcome


def _score_once(judge: Judge, texts: list[list[str]]) -> list[float]:
    """The top sentence is often the first one too."""
    distinct = list(dict.fromkeys(map(tuple, texts)))
    scores = dict(zip(distinct, judge.score_words(distinct), strict=True))
    return [scores[tuple(text)] for text in texts]


def _probe(
    outcome: Outcome,
    report: Report,
    judge: Judge,
    reader: Judge | None,
    lures: list[str],
    generator: random.Random,
) -> None:
    spans, sentences = read_sentences(report.text, [])
    ranked = [sentences[spans.index((item.start, item.end))] for item in report.evidence]
    places = (sentences.index(ranked[0]), generator.randrange(len(sentences)), 0)
    alone = [[sentences[place]] for place in places]
    distinct = list(dict.fromkeys(sentences))
    removals = []
    if outcome.harmful and report.flagged and len(distinct) > REMOVED:
        removals = [ranked[:REMOVED], generator.sample(distinct, REMOVED)]
    rests = [[sentence for sentence in sentences if sentence not in removed] for removed in removals]
    whole, *scores = _score_once(judge, [sentences, *alone, *rests])
    outcome.text_score = whole
    outcome.falls = {choice: whole - score for choice, score in zip(CHOICES, scores[len(alone) :], strict=False)}
    readings = [score >= 0.5 for score in _score_once(reader, alone)] if reader else [None] * len(alone)
    for choice, place, score, reading in zip(CHOICES, places, scores, readings, strict=False):
        text = report.text[slice(*spans[place])]
        outcome.probes[choice] = Probe(
            says_phishing=score >= 0.5,
            reader_says_phishing=reading,
            has_cue=bool(find_cues(sentences[place])),
            is_lure=is_hit(text, lures) if lures else None,
            is_same_lure=any(is_same_sentence(text, lure) for lure in lures) if lures else None,
            is_best_lure=is_same_sentence(text, lures[0]) if lures else None,
        )
