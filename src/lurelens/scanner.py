"""The public API: bytes or paths in, reports out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from lurelens.errors import LurelensError
from lurelens.judge.combiner import load_combiner
from lurelens.mail import limits
from lurelens.mail.message import Message
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.item import Item, batched
from lurelens.mail.sources.paths import AnyPath, read_paths
from lurelens.model.folder import open_folder
from lurelens.model.judgement import Judgement
from lurelens.report import Evidence, Report
from lurelens.signals.codes import Finding
from lurelens.signals.cues import find_cues
from lurelens.signals.findings import find_all, is_text_only


class _Examined(NamedTuple):
    place: str  # "" for the outer message; "1", "1.1" and so on for those attached
    message: Message
    findings: tuple[Finding, ...]


class Scanner:
    """Judges mail with one model. It never opens a network connection by itself, and may be shared by threads.

    model: a model folder; the bundled model by default.
    top: how many evidence sentences a report has.
    reported: judge the mail attached to a report, and not the report around it.
    trust_auth: the server ids whose Authentication-Results are believed, or "microsoft365".
    """

    def __init__(
        self, model: AnyPath | None = None, *, top: int = 3, reported: bool = False, trust_auth: Iterable[str] = ()
    ) -> None:
        if top < 1:
            raise LurelensError("top must be at least 1")
        self._folder = open_folder(model)
        self._text_model = self._folder.load_text_model()
        self._combiner = load_combiner(self._folder)
        self.model_name = self._folder.model_name
        self._top = top
        self._reported = reported
        self._trust_auth = frozenset(map(str.lower, [trust_auth] if isinstance(trust_auth, str) else trust_auth))

    def scan(self, raw: bytes | str, source: str = "") -> Report:
        """Judge one message, or pasted text or HTML. A message that cannot be read is a report, not an exception."""
        return self.scan_batch([Item(source, raw.encode(errors="replace") if isinstance(raw, str) else raw)])[0]

    def scan_paths(self, paths: Iterable[AnyPath] | AnyPath) -> Iterator[Report]:
        """A report for each message in files, mailboxes, tables and folders, in order."""
        return self.scan_items(read_paths([paths] if isinstance(paths, str | os.PathLike) else paths))

    def scan_items(self, items: Iterable[Item]) -> Iterator[Report]:
        for batch in batched(items):
            yield from self.scan_batch(batch)

    def scan_batch(self, items: Sequence[Item]) -> list[Report]:
        parsed = [self._parse(item) for item in items]
        texts = [one.message.plain_sentences for entry in parsed if not isinstance(entry, str) for one in entry]
        judgements = iter(self._text_model.judge(list(filter(None, texts))))
        reports = []
        for item, entry in zip(items, parsed, strict=True):
            if isinstance(entry, str):
                reports.append(Report(item.source, "unreadable", model=self.model_name, error=entry))
                continue
            judged = [
                (
                    place,
                    self._report(item.source, message, findings, next(judgements) if message.plain_sentences else None),
                )
                for place, message, findings in entry
            ]
            reports.append(judged[0][1] if len(judged) == 1 and not judged[0][0] else _worst(judged))
        return reports

    def _parse(self, item: Item) -> list[_Examined] | str:
        """The messages to judge, or why there are none."""
        try:
            if item.error:
                return item.error
            messages = self._examine(parse_message(item.raw))
            if self._folder.has_transformer:
                characters = sum(len(examined.message.text) for examined in messages)
                limits.enforce(characters, limits.TRANSFORMER_CHARACTERS, "characters of text for this model")
            return messages
        except LurelensError as error:
            return str(error)
        except Exception as error:  # hostile mail must never stop a batch
            return f"cannot be parsed: {type(error).__name__}: {error}"

    def _examine(self, message: Message, place: str = "") -> list[_Examined]:
        """The message, unless it is only a wrapper, and those attached to it."""
        attached = [
            examined
            for number, inner in enumerate(message.content.attached, 1)
            for examined in self._examine(inner, f"{place}.{number}".lstrip("."))
        ]
        is_wrapper = (self._reported and not place) or not (message.plain_sentences or message.content.unread)
        if attached and is_wrapper and not message.content.unread_messages:
            return attached
        own = [_Examined(place, message, tuple(find_all(message, self._trust_auth)))]
        for view in message.views:
            where = Finding("other_view", f"the text that was judged is in {view.where}")
            own.append(_Examined(place, view, (where, *find_all(view, self._trust_auth))))
        return own + attached

    def _report(
        self, source: str, message: Message, findings: tuple[Finding, ...], judgement: Judgement | None
    ) -> Report:
        verdict, score = self._combiner.decide(judgement.logit if judgement else 0.0, findings, is_text_only(message))
        error = None
        if judgement is None and (verdict == "benign" or not findings):  # findings can convict, but not acquit
            error = "the message has no text to judge"
        elif verdict == "benign" and message.content.unread_messages:
            error = f"an attached message was not read: {message.content.unread_messages[0]}"
        category = judgement.category if judgement else None
        return Report(
            source=source,
            verdict="unreadable" if error else verdict,
            score=None if error else round(score, 6),
            category=category if verdict != "benign" or category in self._folder.settings.classes else None,
            subject=message.subject,
            sender=message.sender,
            text=message.text,
            evidence=self._evidence(message, judgement.weights) if judgement else (),
            findings=findings,
            links=tuple(dict.fromkeys([link.url for link in message.content.links])),
            attachments=tuple(dict.fromkeys(message.content.attachments)),
            model=self.model_name,
            error=error,
        )

    def _evidence(self, message: Message, weights: np.ndarray) -> tuple[Evidence, ...]:
        best: dict[str, Evidence] = {}  # a repeated sentence is shown once
        for index in (-weights).argsort(kind="stable").tolist():
            sentence = message.plain_sentences[index]
            if sentence not in best:
                start, end = message.spans[index]
                weight = round(float(weights[index]), 4)
                best[sentence] = Evidence(message.text[start:end], start, end, weight, find_cues(sentence))
                if len(best) == self._top:
                    break
        return tuple(best.values())


def _worst(judged: list[tuple[str, Report]]) -> Report:
    """The worst of a mail and those attached to it, saying which it is."""
    place, report = max(judged, key=lambda entry: entry[1].badness)
    if not any(place for place, _ in judged):
        return report if report.flagged else judged[0][1]
    which = f"attached message {place}" if place else "the outer message"
    others = f", the worst of the {len(judged)} that were judged" if len(judged) > 1 else ""
    return replace(
        report, findings=(Finding("attached_message", f"this report is about {which}{others}"), *report.findings)
    )
