"""The public API: bytes or paths in, reports out."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from lurelens.errors import LurelensError
from lurelens.judge.judge import Judge
from lurelens.mail import limits
from lurelens.mail.message import Message
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.item import Item, batched
from lurelens.mail.sources.paths import AnyPath, read_paths
from lurelens.model.folder import open_folder
from lurelens.report import Report
from lurelens.reporting import to_report
from lurelens.signals.codes import Finding
from lurelens.signals.findings import NO_PROFILE, Facts
from lurelens.signals.profile import Profile

# The facts of each message to judge, by its place: "" for the outer one; "1", "1.1" and so on for those attached.
_Examined = dict[str, list[Facts]]


class Scanner:
    """Judges mail with one model. It never opens a network connection by itself, and may be shared by threads.

    model: a model folder; the bundled model by default.
    top: how many evidence sentences a report has.
    reported: judge the mail attached to a report, and not the report around it.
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
        """A report for each message in files, mailboxes, tables and folders, in order."""
        return self.scan_items(read_paths([paths] if isinstance(paths, str | os.PathLike) else paths))

    def scan_items(self, items: Iterable[Item]) -> Iterator[Report]:
        for batch in batched(items):
            yield from self.scan_batch(batch)

    def scan_batch(self, items: Sequence[Item]) -> list[Report]:
        examined = [self._examine(item) for item in items]
        mails = [views for entry in examined if not isinstance(entry, str) for views in entry.values()]
        rulings = iter(self._judge.rule(mails))
        reports = []
        for item, entry in zip(items, examined, strict=True):
            if isinstance(entry, str):
                reports.append(Report(item.source, "unreadable", model=self.model_name, error=entry))
            else:
                reports.append(
                    _worst({place: to_report(next(rulings), item.source, self._folder, self._top) for place in entry})
                )
        return reports

    def _examine(self, item: Item) -> _Examined | str:
        """The facts of the messages to judge, or why there are none."""
        try:
            if item.error:
                return item.error
            messages = self._messages(parse_message(item.raw))
            if self._folder.has_transformer:
                characters = sum(len(view.text) for message in messages.values() for view in (message, *message.views))
                limits.enforce(characters, limits.TRANSFORMER_CHARACTERS, "characters of text for this model")
            return {place: self._judge.examine(message) for place, message in messages.items()}
        except LurelensError as error:
            return str(error)
        except Exception as error:  # hostile mail must never stop a batch
            return f"cannot be parsed: {type(error).__name__}: {error}"

    def _messages(self, message: Message, place: str = "") -> dict[str, Message]:
        """The message, unless it is only a wrapper, and those attached to it."""
        attached: dict[str, Message] = {}
        for number, inner in enumerate(message.content.attached, 1):
            attached |= self._messages(inner, f"{place}.{number}".lstrip("."))
        is_wrapper = (self._reported and not place) or not (message.plain_sentences or message.content.unread)
        if attached and is_wrapper and not message.content.unread_messages:
            return attached
        return {place: message, **attached}


def open_profile(profile: AnyPath | Profile | None, trust_auth: Iterable[str] = ()) -> Profile:
    """The profile in a file, or the empty one; with further trusted servers."""
    if isinstance(profile, str | os.PathLike):
        from lurelens.signals.profile_file import read_profile  # its library is slow to import

        profile = read_profile(profile)
    profile = profile or NO_PROFILE
    trusted = frozenset(map(str.lower, [trust_auth] if isinstance(trust_auth, str) else trust_auth))
    return replace(profile, trust_auth=profile.trust_auth | trusted) if trusted else profile


def _worst(reports: dict[str, Report]) -> Report:
    """The worst of a mail and those attached to it, saying which it is."""
    if list(reports) == [""]:
        return reports[""]
    # Among benign ones the first stands, since their scores say little.
    place = max(reports, key=lambda place: reports[place].badness if reports[place].verdict != "benign" else (0, 0))
    which = f"attached message {place}" if place else "the outer message"
    others = f", the worst of the {len(reports)} that were judged" if len(reports) > 1 else ""
    note = Finding("attached_message", f"this report is about {which}{others}")
    return replace(reports[place], findings=(note, *reports[place].findings))
