import os
import stat
import subprocess
import time

import pytest
from mailing import COMMAND, PHISH, json_lines, lurelens, mail, write_table

ROWS = [{"label": "phishing", "text": PHISH}, {"label": "benign", "text": "See you at lunch."}]


@pytest.mark.parametrize("command", ["scan", "evaluate"])
@pytest.mark.parametrize(("link", "name"), [(os.link, "out"), (os.symlink, "out"), (os.link, "out.progress")])
def test_no_other_name_of_an_input_is_written(tmp_path, command, link, name):
    (tmp_path / "in").mkdir()
    table = write_table(tmp_path / "in" / "mail.jsonl", ROWS)
    link(table, tmp_path / name)
    done = lurelens(command, tmp_path / "in", "-o", tmp_path / "out")
    assert (done.returncode, b"among the inputs" in done.stderr) == (2, True)
    assert json_lines(table.read_bytes()) == ROWS


def test_redirection_does_not_hide_that_the_output_is_the_input(tmp_path):
    path = tmp_path / "in.eml"
    path.write_bytes(mail())
    with path.open("rb") as source, path.open("ab") as log:
        assert subprocess.run([*COMMAND, "scan", "-", "-o", path], stdin=source).returncode == 2
        assert subprocess.run([*COMMAND, "scan", path], stdout=log).returncode == 2
    assert path.read_bytes() == mail()


@pytest.mark.parametrize("arguments", [["scan", "-f", "jsonl"], ["scan", "-f", "html"], ["evaluate"]])
@pytest.mark.parametrize("exists", [False, True])
def test_the_output_is_private_and_replaces_what_was_there(tmp_path, arguments, exists):
    table, out = write_table(tmp_path / "mail.jsonl", ROWS), tmp_path / "out"
    if exists:
        out.write_text("stale " * 50_000)
        out.chmod(0o644)
    lurelens(*arguments, table, "-o", out, umask=0o022)
    assert stat.S_IMODE(out.stat().st_mode) == 0o600
    assert "phishing" in out.read_text() and "stale" not in out.read_text()


def test_a_second_run_to_the_same_output_is_refused(tmp_path):
    table, out = write_table(tmp_path / "mail.jsonl", ROWS), tmp_path / "out"
    with subprocess.Popen([*COMMAND, "scan", "-", "-f", "csv", "-o", out], stdin=subprocess.PIPE) as first:
        while not (out.exists() and out.stat().st_size):
            assert first.poll() is None
            time.sleep(0.01)
        for command in ("scan", "evaluate"):
            second = lurelens(command, table, "-o", out)
            assert (second.returncode, b"another program is writing" in second.stderr) == (2, True)
        first.communicate(mail())
    assert [line.split(",")[0] for line in out.read_text().splitlines()] == ["source", "'-"]


def test_a_device_can_be_the_output():
    assert lurelens("scan", "-", "-o", os.devnull, stdin=mail(PHISH)).returncode == 1


def test_watch_keeps_its_log_off_its_state_and_password(tmp_path):
    secret = tmp_path / "password"
    secret.write_text("hunter2")
    environment = os.environ | {"LURELENS_IMAP_PASSWORD_FILE": str(secret)}
    for out, cause in ((secret, b"among the inputs"), (tmp_path / "state", b"the same file")):
        assert cause in lurelens("watch", "nowhere", "--state", tmp_path / "state", "-o", out, env=environment).stderr
    assert secret.read_text() == "hunter2"
