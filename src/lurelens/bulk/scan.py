"""`lurelens scan` and `campaigns`, from their arguments to their output."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import orjson

from lurelens.bulk.job import Job, Result, run, scanner_for
from lurelens.bulk.output import empty, open_output
from lurelens.bulk.units import Unit, plan, total_bytes
from lurelens.mail.sources.paths import STDIN
from lurelens.progress import track
from lurelens.render.formats import line_format
from lurelens.report import Report

UNITS_WORTH_A_POOL = 4

Results = Iterator[tuple[Unit, Result]]


@dataclass(frozen=True)
class Scan:
    paths: list[str]
    job: Job
    output: Path | None = None
    jobs: int | None = None  # None: every core, when there is enough to do
    cluster: str | None = None

    def write(self) -> Counter[str]:
        """Write the reports, and return how many have each verdict."""
        if self.job.format == "html":
            from lurelens.render import html

            return self.write_whole(html.render)
        model_name = scanner_for(self.job, None).model_name  # a bad model is refused before the output is touched
        header = line_format(self.job.format).header
        can_be_read_again = all(path != STDIN and not Path(path).is_fifo() for path in self.paths)
        with open_output(self.output) as stream:
            if self.output and self.output.is_file() and can_be_read_again:
                from lurelens.bulk.resume import ResumableOutput

                resumable = ResumableOutput(stream, self.output, repr((self.job, model_name, os.getcwd())))
                units = resumable.start(lambda: plan(self.paths), header)
                counts = self._write_lines(units, resumable.counts, resumable.add, resumable.write)
                resumable.finish()
                return counts
            empty(stream, self.output)

            def write(output: bytes) -> None:
                stream.write(output)
                stream.flush()

            write(header)
            return self._write_lines(plan(self.paths), Counter(), lambda _, result: write(result.output), write)

    def _write_lines(
        self,
        units: Iterator[Unit],
        counts: Counter[str],
        add: Callable[[Unit, Result], None],
        write: Callable[[bytes], None],
    ) -> Counter[str]:
        results = self._results(units)
        if self.job.format != "text":
            for unit, result in results:
                add(unit, result)
                counts += result.counts
            return counts
        from lurelens.render import text

        first = list(islice(results, 2))
        if not counts and len(first) == 1 and (report := first[0][1].only):
            write(text.detailed(report, self.job.colour))
            return first[0][1].counts
        for unit, result in chain(first, results):
            add(unit, result)
            counts += result.counts
        write(text.summary(counts))
        return counts

    def write_whole(self, render: Callable[[Iterator[Report]], Iterable[bytes]]) -> Counter[str]:
        """Write what `render` makes of all the reports, which the job gives as JSON Lines."""
        scanner_for(self.job, None)  # a bad model is refused before the output is touched
        counts: Counter[str] = Counter()

        def reports() -> Iterator[Report]:
            for _, result in self._results(plan(self.paths), is_whole=True):
                counts.update(result.counts)
                yield from (Report.from_dict(orjson.loads(line)) for line in result.output.splitlines())

        with open_output(self.output) as stream:
            empty(stream, self.output)
            stream.writelines(render(reports()))
            stream.flush()
        return counts

    def _results(self, units: Iterator[Unit], is_whole: bool = False) -> Results:
        first = list(islice(units, UNITS_WORTH_A_POOL))
        is_large = len(first) == UNITS_WORTH_A_POOL
        results = self._run(chain(_drain(first), units), is_large)
        # Reports that scroll by in a terminal are their own progress bar.
        if is_large and sys.stderr.isatty() and (is_whole or self.output or not sys.stdout.isatty()):
            return track(
                results, "Scanning", total_bytes(self.paths), lambda done: (done[0].size, done[1].counts.total())
            )
        return results

    def _run(self, units: Iterator[Unit], is_large: bool) -> Results:
        if self.cluster or (self.jobs != 1 and is_large):
            from lurelens.bulk.pools import LocalPool, available_cores, run_in_order

            if self.cluster:
                from lurelens.bulk.cluster import ClusterPool

                return run_in_order(ClusterPool(self.job, self.cluster), units)
            return run_in_order(LocalPool(self.job, self.jobs or available_cores()), units)
        return ((unit, run(self.job, unit)) for unit in units)


def _drain(units: list[Unit]) -> Iterator[Unit]:
    """So that the list does not hold on to their mail."""
    while units:
        yield units.pop(0)
