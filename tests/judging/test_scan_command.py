import csv
import io
import os
import pty
import shutil
import subprocess

import pytest
from mailing import COMMAND, EXAMPLES, LURE, PHISH, json_lines, lurelens, mail

HOSTILE = mail(f"{PHISH}\n\x1b]0;owned\x07\x9b31m", subject="=1+1;@cmd \x1b[2J", sender="+x\u202e <a@b.example>")


@pytest.mark.parametrize(
    ("names", "code"),
    [
        (["honest-receipt.eml"], 0),
        (["honest-receipt.eml", "missing.eml"], 2),
        (["missing.eml", "phishing-account.eml"], 1),
    ],
)
def test_exit_codes_and_one_report_each(names, code):
    done = lurelens("scan", "--format", "jsonl", *names, cwd=EXAMPLES)
    assert done.returncode == code
    assert [report["source"] for report in json_lines(done.stdout)] == names


def test_standard_input_gives_the_library_s_report(bundled):
    assert json_lines(lurelens("scan", "-", "-f", "jsonl", stdin=HOSTILE).stdout) == [
        bundled.scan(HOSTILE, "-").to_dict()
    ]


def test_one_mail_is_detailed_and_many_are_compact():
    assert f">>{LURE}<<" in lurelens("scan", stdin=mail(PHISH)).stdout.decode()
    lines = lurelens("scan", EXAMPLES).stdout.decode().splitlines()
    assert lines[-1] == "6 messages: 4 phishing, 2 benign"
    assert len(lines) == 12


def test_a_terminal_gets_only_our_own_escape_codes(tmp_path):
    path = tmp_path / "\x1b[5mname.eml"
    path.write_bytes(HOSTILE)
    screen, terminal = pty.openpty()
    subprocess.run([*COMMAND, "scan", path], stdout=terminal, env=os.environ | {"NO_COLOR": ""})
    shown = os.read(screen, 1 << 16).decode()
    assert f"\x1b[1;30;43m{LURE}\x1b[0m" in shown
    assert not any(code in shown for code in ("\x1b]", "\x07", "\x9b", "\x1b[2J", "\x1b[5m", "\u202e"))


def test_csv_holds_no_formula():
    (row,) = csv.DictReader(io.StringIO(lurelens("scan", "-f", "csv", stdin=HOSTILE).stdout.decode()))
    assert (row["verdict"], row["lure"]) == ("phishing", LURE)
    assert row["subject"].startswith("'=1+1;'@cmd")
    assert row["sender"].startswith("'+x")


def test_the_output_never_replaces_an_input(tmp_path):
    (tmp_path / "a.eml").write_bytes(mail())
    for arguments in (["a.eml", "-o", "a.eml"], [".", "-o", "out.txt"]):
        done = lurelens("scan", *arguments, cwd=tmp_path)
        assert (done.returncode, b"among the inputs" in done.stderr) == (2, True)
    assert (tmp_path / "a.eml").read_bytes() == mail()


def test_a_bad_model_is_a_message_not_a_traceback(tmp_path):
    done = lurelens("scan", EXAMPLES, "--model", tmp_path)
    assert (done.returncode, done.stderr.count(b"\n")) == (2, 1)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace is not installed")
@pytest.mark.parametrize("stored", [None, "ai2tale", "selector"])
def test_scanning_opens_no_internet_socket_and_no_pytorch(tmp_path, stored):
    if stored == "selector":  # this one runs on ONNX Runtime, whose telemetry must be off
        shutil.unpack_archive(EXAMPLES.parent / "tests/judging/format-1/selector.tar.xz", tmp_path / "model")
    clean = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    trace = ["strace", "-f", "-e", "trace=socket,openat", "-o", tmp_path / "trace"]
    model = ["--model", tmp_path / "model" if stored == "selector" else stored] if stored else []
    done = subprocess.run([*trace, *COMMAND, "scan", EXAMPLES, *model], capture_output=True, env=clean)
    calls = (tmp_path / "trace").read_text()
    assert b"6 messages" in done.stdout
    assert "honest-receipt.eml" in calls
    assert "AF_INET" not in calls
    assert "/torch/" not in calls


@pytest.mark.parametrize("arguments", [[], ["skan"], ["scan", "--top", "0"], ["scan", "-f", "xml"]])
def test_a_wrong_command_line_is_not_phishing(arguments):
    done = lurelens(*arguments)
    assert (done.returncode, b"Usage: lurelens" in done.stderr) == (2, True)
