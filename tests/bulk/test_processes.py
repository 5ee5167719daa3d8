import os
import signal
import subprocess
import time

import psutil
import pytest
from mailing import COMMAND, PHISH, json_lines, lurelens, mail, mbox, prose

from lurelens import Scanner
from lurelens.bulk.job import Job
from lurelens.bulk.scan import Scan
from lurelens.bulk.units import plan
from lurelens.signals.profile import Profile


def mails(count):
    return [
        mail(PHISH if number % 7 == 0 else " ".join(prose(8, number)), subject=f"No {number}")
        for number in range(count)
    ]


def test_any_number_of_jobs_gives_the_library_s_reports(bundled, tmp_path):
    (tmp_path / "a.mbox").write_bytes(mbox(mails(1000)))
    for number, raw in enumerate(mails(100)):
        (tmp_path / f"m{number}.eml").write_bytes(raw)
    expected = b"".join(report.to_json() + b"\n" for report in bundled.scan_paths(tmp_path))
    assert {type(unit).__name__ for unit in plan([str(tmp_path)])} == {"Shard", "Files"}
    for jobs in (1, 3):
        assert lurelens("scan", tmp_path, "-f", "jsonl", "--jobs", jobs).stdout == expected


def test_a_crash_costs_only_its_mail(tmp_path, monkeypatch):
    scan_each = Scanner.scan_each

    def crash_on_one(self, items):
        if any(b"Subject: No 333\n" in item.raw for item in items):
            os.kill(os.getpid(), signal.SIGKILL)
        return scan_each(self, items)

    monkeypatch.setattr(Scanner, "scan_each", crash_on_one)  # forked workers inherit it
    (tmp_path / "a.mbox").write_bytes(mbox(mails(1000)))
    Scan([str(tmp_path / "a.mbox")], Job(None, 3, False, Profile(), "jsonl", False), tmp_path / "out", jobs=2).write()
    reports = json_lines((tmp_path / "out").read_bytes())
    assert [report["subject"] for report in reports] == [f"No {n}" if n != 333 else "" for n in range(1000)]
    assert (reports[333]["verdict"], reports[333]["error"]) == ("unreadable", "this message crashed its worker")


def test_a_mailbox_that_changes_under_the_scan_is_not_misread(tmp_path):
    (tmp_path / "a.mbox").write_bytes(mbox(mails(1000)))
    shard = list(plan([str(tmp_path / "a.mbox")]))[1]
    (tmp_path / "a.mbox").write_bytes(mbox(mails(1000)[1:]))
    assert {item.error for item in shard.items()} == {"the mailbox changed during the scan"}


@pytest.fixture(scope="module")
def big(tmp_path_factory):
    path = tmp_path_factory.mktemp("big") / "a.mbox"
    path.write_bytes(mbox(mails(6000)))
    return path, lurelens("scan", path, "-f", "csv").stdout


def interrupt(path, out, signal_number):
    process = subprocess.Popen([*COMMAND, "scan", path, "-f", "csv", "-o", out, "--jobs", "2"])
    while not out.with_name(out.name + ".progress").exists():
        assert process.poll() is None
        time.sleep(0.005)
    assert out.with_name(out.name + ".progress").stat().st_mode & 0o077 == 0
    workers = psutil.Process(process.pid).children()
    process.send_signal(signal_number)
    process.wait()
    _, alive = psutil.wait_procs(workers, timeout=2)
    assert workers
    assert all(worker.status() == psutil.STATUS_ZOMBIE for worker in alive)


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_resuming_loses_and_repeats_nothing(big, tmp_path, signal_number):
    path, expected = big
    interrupt(path, tmp_path / "out", signal_number)
    with (tmp_path / "out").open("ab") as stream:
        stream.write(b"half a li")
    done = lurelens("scan", path, "-f", "csv", "-o", tmp_path / "out")
    assert (done.returncode, done.stderr[:14]) == (1, b"resuming after")
    assert (tmp_path / "out").read_bytes() == expected
    assert os.listdir(tmp_path) == ["out"]


def test_changed_input_starts_over(big, tmp_path):
    (tmp_path / "a.mbox").write_bytes(big[0].read_bytes())
    interrupt(tmp_path / "a.mbox", tmp_path / "out", signal.SIGKILL)
    (tmp_path / "a.mbox").write_bytes(mbox(mails(3)))
    assert b"starting over" in lurelens("scan", tmp_path / "a.mbox", "-f", "csv", "-o", tmp_path / "out").stderr
    assert (tmp_path / "out").read_bytes().count(b"\n") == 4
