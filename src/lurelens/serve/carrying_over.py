"""Carrying a review over from a stored report to a new one of the same message."""

import re
from collections.abc import Callable, Sequence

from lurelens.report import Report

# What tells that two reports are about the same mail, surest first.
_LIKENESSES: tuple[Callable[[Report], object], ...] = (
    lambda report: (report.text, report.reporter and report.reporter.place),
    lambda report: report.text,
    lambda report: (report.subject, report.sender),
    lambda report: report.reporter and report.reporter.place,
    lambda report: None,  # when the message gave one report, that was of its worst mail
)


def pair(new: Sequence[Report], old: Sequence[Report]) -> list[int | None]:
    """For each new report, the place of the old one about the same mail, if there is one."""
    paired: dict[int, int] = {}
    left = dict(enumerate(old))
    worst_first = sorted(range(len(new)), key=lambda place: new[place].badness, reverse=True)
    for likeness in _LIKENESSES:
        for place in worst_first:
            alike = (other for other, report in left.items() if likeness(report) == likeness(new[place]))
            if place not in paired and (other := next(alike, None)) is not None:
                paired[place] = other
                del left[other]
    return [paired.get(place) for place in range(len(new))]


def answered(report: Report) -> tuple[str, str]:
    """What a marked lure and a rating refer to."""
    return report.text, report.evidence[0].text if report.evidence else ""


def find_again(lure: str, text: str, near: int) -> tuple[int, int] | tuple[None, None]:
    """Its place in a text that was read anew. If it has none, its words stay in the history and the export."""
    if text.startswith(lure, near):
        return near, near + len(lure)
    places = re.finditer(r"\s*".join(map(re.escape, lure.split())), text) if lure.strip() else ()
    return min((place.span() for place in places), key=lambda span: abs(span[0] - near), default=(None, None))
