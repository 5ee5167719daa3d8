"""What a worker does with a unit. The same code runs in this process, in a pool and on a cluster."""

from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

from lurelens.bulk.units import Unit
from lurelens.errors import LurelensError
from lurelens.render.formats import line_format
from lurelens.report import Report
from lurelens.scanner import Scanner
from lurelens.signals.profile import Profile


@dataclass(frozen=True)
class Job:
    model: str | None
    top: int
    reported: bool
    profile: Profile  # itself, since a cluster's workers do not have its file
    format: str  # for html, workers write JSON Lines and the page is made from those
    colour: bool


@dataclass(frozen=True)
class Result:
    output: bytes
    counts: Counter[str]  # of verdicts
    only: Report | None = None  # the report, when there is just one

    def __add__(self, other: "Result") -> "Result":
        return Result(self.output + other.output, self.counts + other.counts)


@lru_cache(maxsize=2)
def scanner_for(job: Job, model_name: str | None) -> Scanner:
    """`model_name` is part of the key, since a cluster's workers outlive a model folder's content."""
    scanner = Scanner(job.model, top=job.top, reported=job.reported, profile=job.profile)
    if model_name not in (None, scanner.model_name):
        raise LurelensError(f"a worker has the model {scanner.model_name}, not {model_name}: install the same on all")
    return scanner


def run(job: Job, unit: Unit, model_name: str | None = None) -> Result:
    reports = list(scanner_for(job, model_name).scan_items(unit.items()))
    output = b"".join(map(line_format(job.format, job.colour).line, reports))
    return Result(output, Counter(report.verdict for report in reports), reports[0] if len(reports) == 1 else None)
