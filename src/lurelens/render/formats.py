"""The output formats of `scan`."""

from collections.abc import Callable
from dataclasses import dataclass

from lurelens.report import Report


@dataclass(frozen=True)
class LineFormat:
    """A format in which each report stands alone, so that output can be streamed and resumed."""

    line: Callable[[Report], bytes]
    header: bytes = b""


def line_format(name: str, colour: bool = False) -> LineFormat:
    if name == "csv":
        from lurelens.render import csv

        return LineFormat(csv.row, csv.header())
    if name == "text":
        from lurelens.render import text

        return LineFormat(lambda report: text.brief(report, colour))
    if name == "ecs":
        from lurelens.render import ecs

        return LineFormat(ecs.line)
    return LineFormat(lambda report: report.to_json() + b"\n")
