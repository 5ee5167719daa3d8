"""How speed.py measures and prints."""

import multiprocessing
import os
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

import psutil
from mailing import COMMAND, EXAMPLES

from lurelens import Scanner
from lurelens.mail.files.child import READERS
from lurelens.model.phrases.model import PhraseModel
from lurelens.model.reader.model import Reader

# Commands run through a small launcher, since a child's peak memory starts at its parent's.
_LAUNCHER = """
import os, sys
_, status, used = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], sys.argv[1:]), 0)
print(os.waitstatus_to_exitcode(status), used.ru_utime + used.ru_stime, used.ru_maxrss / 1e3, file=sys.stderr)
"""
_STAGES = {
    "Reading the mail": [(Scanner, "_parse")],
    "Findings": [(Scanner, "_read_wording"), (Scanner, "_examine")],
    "The phrase model": [(PhraseModel, "judge")],
    "The second reader": [(Reader, "read")],
}


class Cost(NamedTuple):
    wall: float
    cpu: float  # with the children's
    megabytes: float  # of the largest process

    def __str__(self):
        return f"{self.wall:.{2 if self.wall < 10 else 0}f} s, {self.megabytes:.0f} MB"


def measure(command, stdin=os.devnull, may_refuse=False):
    started = time.perf_counter()
    with open(stdin, "rb") as source:
        launch = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
        done = subprocess.run(launch, stdin=source, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    code, cpu, megabytes = map(float, done.stderr.split()[-3:])
    # Exit code 1 is for phishing, and 2 for mail that was refused.
    assert code in (0, 1, 2 * may_refuse) and "Traceback" not in done.stderr, done.stderr
    return Cost(time.perf_counter() - started, cpu, megabytes)


def lurelens(*arguments, times=1, **options):
    return min(measure([*COMMAND, *arguments], **options) for _ in range(times))


def without_extras(*arguments):
    """The command as in a base install: Python then finds none of the libraries that read attachments."""
    hidden = {library for reader in READERS.values() for library in reader.libraries}
    program = f"import sys; sys.modules.update({dict.fromkeys(hidden)}); from lurelens.cli.main import main; main()"
    return measure([sys.executable, "-c", program, *arguments])


def python(code, *arguments, times=1):
    """A program that has imported `Scanner`, and has its `arguments`."""
    program = f"import sys; from lurelens import Scanner; arguments = sys.argv[1:]; {code}"
    return min(measure([sys.executable, "-c", program, *arguments]) for _ in range(times))


def cpu_seconds(processes):
    return sum(sum(process.cpu_times()[:4]) for process in processes)


def apart(function, *arguments):
    """In a new process, whose caches have seen none of the mail."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def _warm_scanner():
    scanner = Scanner()
    list(scanner.scan_paths(EXAMPLES))
    return scanner


def one_by_one(raws):
    """The CPU seconds for all, and the wall seconds for each."""
    scanner, times, this = _warm_scanner(), [], psutil.Process()
    before = cpu_seconds([this, *this.children()])
    for raw in raws:
        started = time.perf_counter()
        scanner.scan(raw).to_json()
        times.append(time.perf_counter() - started)
    return cpu_seconds([this, *this.children()]) - before, times


def by_stage(folder):
    """The CPU seconds of each stage, and how often it ran."""
    scanner, seconds, calls = _warm_scanner(), Counter(), Counter()

    def timed(stage, method):
        def run(*arguments):
            started = time.process_time()
            result = method(*arguments)
            seconds[stage] += time.process_time() - started
            calls[stage] += 1
            return result

        return run

    for stage, methods in _STAGES.items():
        for owner, name in methods:
            setattr(owner, name, timed(stage, getattr(owner, name)))
    started = time.process_time()
    for report in scanner.scan_paths(folder):
        report.to_json()
    seconds["Opening files, verdicts, reports and JSON"] = time.process_time() - started - seconds.total()
    seconds["Attachments and pictures, in child processes"] = cpu_seconds(psutil.Process().children())
    return seconds, calls


def print_table(header, rows):
    print("\n| " + " | ".join(header) + " |\n|---|" + "--:|" * (len(header) - 1))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
