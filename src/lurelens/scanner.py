"""The public API: bytes or paths in, reports out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from lurelens.errors import LurelensError
from lurelens.judge.combiner import WORDS
from lurelens.judge.judge import Judge, Ruling, wordings_of
from lurelens.judge.pictures import rule_with_pictures
from lurelens.mail import limits
from lurelens.mail.message import Message
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.item import Item, batched
from lurelens.mail.sources.paths import AnyPath, read_paths
from lurelens.model.folder import open_folder
from lurelens.report import Report
from lurelens.reporting import to_report
from lurelens.signals.authentication import believe
from lurelens.signals.codes import Finding
from lurelens.signals.findings import NO_PROFILE, Facts
from lurelens.signals.profile import Profile
from lurelens.signals.wording import Wording

if TYPE_CHECKING:
    from lurelens.reported import Submission

_QUOTED, _WHOLE = "quoted", "whole"
_NOTHING_REPORTED = Finding("nothing_reported", "no mail is attached or quoted, so this message itself was judged")
_OUTER_IS_A_THREAT = Finding(
    "attached_message", "this report is about the outer message, which may only look like a report"
)


@dataclass
class _Mail:
    """An item on its way through the stages."""

    item: Item
    error: str | None
    submission: "Submission | None" = None
    # Of each message to judge, by its place: "" for the outer one; "1", "1.1" and so on for those attached.
    messages: dict[str, Message] = field(default_factory=dict)
    wordings: dict[str, list[Wording]] = field(default_factory=dict)
    facts: dict[str, list[Facts]] = field(default_factory=dict)

    def pass_through(self, stage: "Callable[[_Mail], None]") -> None:
        try:
            if not self.error:
                stage(self)
        except LurelensError as error:
            self.error = str(error)
        except Exception as error:  # hostile mail must never stop a batch
            self.error = f"cannot be parsed: {type(error).__name__}: {error}"


class Scanner:
    """Judges mail with one model. It never opens a network connection by itself, and may be shared by threads.

    model: a model folder; the bundled model by default.
    top: how many evidence sentences a report has.
    reported: judge each mail that a report carries, attached or forwarded inline.
    trust_auth: the server ids whose Authentication-Results are believed, or "microsoft365".
    profile: a profile's file, which is read once.
    """

    def __init__(
        self,
        model: AnyPath | None = None,
        *,
        top: int = 3,
        reported: bool = False,
        trust_auth: Iterable[str] = (),
        profile: AnyPath | Profile | None = None,
    ) -> None:
        if top < 1:
            raise LurelensError("top must be at least 1")
        self._folder = open_folder(model)
        self._judge = Judge(self._folder, open_profile(profile, trust_auth))
        self._top = top
        self._reported = reported
        self.model_name = self._folder.model_name

    def scan(self, raw: bytes | str, source: str = "") -> Report:
        """Judge one message, or pasted text or HTML. A message that cannot be read is a report, not an exception."""
        return self.scan_batch([Item(source, raw.encode(errors="replace") if isinstance(raw, str) else raw)])[0]

    def scan_paths(self, paths: Iterable[AnyPath] | AnyPath) -> Iterator[Report]:
        """The reports on the messages in files, mailboxes, tables and folders, in order."""
        return self.scan_items(read_paths([paths] if isinstance(paths, str | os.PathLike) else paths))

    def scan_items(self, items: Iterable[Item]) -> Iterator[Report]:
        for batch in batched(items):
            for reports in self.scan_each(batch):
                yield from reports

    def scan_batch(self, items: Sequence[Item]) -> list[Report]:
        """One report for each item: its worst."""
        return [max(reports, key=_badness) for reports in self.scan_each(items)]

    def scan_each(self, items: Sequence[Item]) -> list[list[Report]]:
        """The reports on each item: one, or with `reported` one for each mail that it carries."""
        mails = [_Mail(item, item.error) for item in items]
        # Each stage runs over the whole batch, and so keeps its code and tables in the processor's cache.
        for stage in (self._parse, self._read_wording, self._examine):
            for mail in mails:
                mail.pass_through(stage)
        facts = [views for mail in mails for views in mail.facts.values()]
        first_rulings = zip(facts, self._judge.rule(facts), strict=True)
        rulings = (rule_with_pictures(self._judge, views[0], ruling) for views, ruling in first_rulings)
        return [self._reports(mail, rulings) for mail in mails]

    def _parse(self, mail: _Mail) -> None:
        outer = parse_message(mail.item.raw)
        if mail.item.authentication is not None:
            believe(outer, mail.item.authentication)
        mail.messages, mail.submission = self._messages(outer)
        if self._folder.has_transformer:
            characters = sum(len(view.text) for message in mail.messages.values() for view in (message, *message.views))
            limits.enforce(characters, limits.TRANSFORMER_CHARACTERS, "characters of text for this model")

    def _read_wording(self, mail: _Mail) -> None:
        mail.wordings = {place: wordings_of(message) for place, message in mail.messages.items()}

    def _examine(self, mail: _Mail) -> None:
        mail.facts = {
            place: self._judge.examine(message, mail.wordings[place]) for place, message in mail.messages.items()
        }

    def _reports(self, mail: _Mail, rulings: Iterator[Ruling]) -> list[Report]:
        source = mail.item.source
        if mail.error:
            return [Report(source, "unreadable", model=self.model_name, error=mail.error)]
        reports = {place: to_report(next(rulings), source, self._folder, self._top) for place in mail.facts}
        if mail.submission:
            return _each_reported(mail.submission, reports)
        report = _worst(reports)[1]
        return [_noting(report, _NOTHING_REPORTED) if self._reported else report]

    def _messages(self, message: Message) -> "tuple[dict[str, Message], Submission | None]":
        if message.content.attached and self._judge.profile.trust_auth:
            from lurelens.reported import drop_made_up_passes

            drop_made_up_passes(message, self._judge.profile)
        if self._reported:
            from lurelens.reported import read_submission  # its patterns are slow to compile

            if submission := read_submission(message, self._judge.profile):
                others = {"": submission.note, _WHOLE: submission.whole, _QUOTED: submission.quoted}
                return {place: mail for place, mail in others.items() if mail} | _attached(message), submission
        return _with_attached(message), None


def _attached(message: Message, place: str = "") -> dict[str, Message]:
    attached: dict[str, Message] = {}
    for number, inner in enumerate(message.content.attached, 1):
        attached |= _with_attached(inner, f"{place}.{number}".lstrip("."))
    return attached


def _with_attached(message: Message, place: str = "") -> dict[str, Message]:
    """The message, unless it is only a wrapper, and those attached to it."""
    attached = _attached(message, place)
    is_wrapper = attached and not (message.plain_sentences or message.content.unread)
    return attached if is_wrapper else {place: message, **attached}


def open_profile(profile: AnyPath | Profile | None, trust_auth: Iterable[str] = ()) -> Profile:
    """The profile in a file, or the empty one; with further trusted servers."""
    if isinstance(profile, str | os.PathLike):
        from lurelens.signals.profile_file import read_profile  # its library is slow to import

        profile = read_profile(profile)
    profile = profile or NO_PROFILE
    trusted = frozenset(map(str.lower, [trust_auth] if isinstance(trust_auth, str) else trust_auth))
    return replace(profile, trust_auth=profile.trust_auth | trusted) if trusted else profile


def _each_reported(submission: "Submission", reports: dict[str, Report]) -> list[Report]:
    """A report for each mail that was reported, after one for the note if that is a threat itself."""
    from lurelens.reported import own_threat

    note, whole = reports.pop(""), reports.pop(_WHOLE, None)
    families: dict[str, dict[str, Report]] = {}
    for place, report in reports.items():
        families.setdefault(place.partition(".")[0], {})[place] = report
    mails = [
        replace(report, reporter=replace(submission.reporter, place=place))
        for place, report in map(_worst, families.values())
    ]
    for number, cause in enumerate(submission.unread, 1):
        error = f"an attached message was not read: {cause}"
        reporter = replace(submission.reporter, place=f"unread {number}")
        mails.append(Report(note.source, "unreadable", model=note.model, error=error, reporter=reporter))
    threat = own_threat(submission, note, whole, mails)
    return [_noting(threat, _OUTER_IS_A_THREAT), *mails] if threat else mails


def _worst(reports: dict[str, Report]) -> tuple[str, Report]:
    """The place and report of the worst of a mail and those attached to it. The report says which it is."""
    if list(reports) == [""]:
        return "", reports[""]
    places = [place for place in reports if not (place and _is_only_headers(reports[place]))]
    place = max(places or reports, key=lambda place: _badness(reports[place]))
    which = {"": "the outer message", _QUOTED: "the mail that was forwarded inline"}.get(place)
    others = f", the worst of the {len(reports)} that were judged" if len(reports) > 1 else ""
    note = Finding("attached_message", f"this report is about {which or f'attached message {place}'}{others}")
    return place, _noting(reports[place], note)


def _is_only_headers(report: Report) -> bool:
    """Such as those in a bounce. With nothing to read, follow or open, they do not speak for the mail around them."""
    has_content = report.text != report.subject or report.links or report.attachments
    codes = ("unread_content", "no_readable_body", "ask_")
    has_more = any(finding.code.startswith(codes) for finding in report.findings)
    has_alarming_subject = any(reason.code == WORDS and reason.weight > 1 for reason in report.reasons)
    return not (has_content or has_more or (has_alarming_subject and report.flagged))


def _badness(report: Report) -> tuple[int, float]:
    """Among benign reports the first stands, since their scores say little."""
    return report.badness if report.verdict != "benign" else (0, 0)


def _noting(report: Report, finding: Finding) -> Report:
    return replace(report, findings=(finding, *report.findings))
