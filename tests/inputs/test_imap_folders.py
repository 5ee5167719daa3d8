import json
import queue
import signal
import subprocess
import sys
import threading
from contextlib import closing, contextmanager
from itertools import islice
from urllib.parse import quote

import dovecot
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from input_mail import LURE, mail

from lurelens import LurelensError
from lurelens.mail import imap, limits
from lurelens.mail.sources import imap_cursor
from lurelens.mail.sources.imap_account import Account, parse_url
from lurelens.mail.sources.paths import list_files, read_file


def notes(*numbers):
    return [mail(subject=f"Note {number}") for number in numbers]


def number_of(item):
    return int(item.raw.split(b"Subject: Note ")[1].split()[0])


def error_of(url):
    (item,) = read_file(url)
    return item.error


@contextmanager
def watching(url, state):
    """A function that returns the number of the next mail."""
    stop, arrived = threading.Event(), queue.Queue()
    items = imap.watch(url, state, interval=0.05, stop=stop)
    thread = threading.Thread(target=lambda: [arrived.put(number_of(item)) for item in items], daemon=True)
    thread.start()
    try:
        yield lambda: arrived.get(timeout=30)
    finally:
        stop.set()
        thread.join()
    assert arrived.empty()


def test_scanning_matches_the_file_and_changes_nothing(mailbox, scanner):
    raw = mail(body=LURE)
    mailbox.add(raw, *notes(2))
    assert list(list_files(mailbox.url)) == [mailbox.url]
    first, second = scanner.scan_paths([mailbox.url])
    assert first == scanner.scan(raw, f"{mailbox.url}#1")
    assert second.subject == "Note 2"
    with mailbox.client() as client:
        client.select(readonly=True)
        assert client.fetch("1:*", "FLAGS")[1] == [rb"1 (FLAGS (\Recent))", rb"2 (FLAGS (\Recent))"]


def test_an_empty_folder_a_named_one_and_a_missing_one(mailbox):
    mailbox.add(*notes(1), folder='"Verd&AOQ-chtige Post"')
    assert list(read_file(mailbox.url)) == []
    for name in ("Verdächtige Post", quote("Verdächtige Post")):
        assert [number_of(item) for item in read_file(mailbox.url_of(name))] == [1]
    assert "cannot read Nowhere" in error_of(mailbox.url_of("Nowhere"))


def test_a_large_folder_comes_in_order_and_an_oversized_mail_is_refused(mailbox, monkeypatch):
    for name, value in (("_SEARCH_UIDS", 4), ("_FETCH_MESSAGES", 3), ("_FETCH_BYTES", 700)):
        monkeypatch.setattr(imap_cursor, name, value)
    monkeypatch.setattr(limits, "MESSAGE_BYTES", 1000)
    mailbox.add(*notes(*range(9)), mail(body=LURE * 20), *notes(9))
    items = list(read_file(mailbox.url))
    assert "over the limit" in items.pop(9).error
    assert [number_of(item) for item in items] == list(range(10))


def test_a_mail_deleted_during_a_scan_is_passed_over(mailbox, monkeypatch):
    monkeypatch.setattr(imap_cursor, "_FETCH_BYTES", 1)
    mailbox.add(*notes(1, 2, 3))
    items = read_file(mailbox.url)
    next(items)
    mailbox.server.admin("expunge", "-u", mailbox.user, "mailbox", "INBOX", "uid", "2")
    assert [number_of(item) for item in items if not item.error] == [3]


def test_the_certificate_and_its_name_are_checked(mailbox, monkeypatch):
    assert "a host name that the certificate has" in error_of(mailbox.url.replace("127.0.0.1", "localhost"))
    monkeypatch.delenv("LURELENS_IMAP_CA_FILE")
    assert "is not trusted" in error_of(mailbox.url)
    monkeypatch.setenv("SSL_CERT_FILE", str(mailbox.server.ca_file))
    assert list(read_file(mailbox.url)) == []


@pytest.mark.parametrize(
    ("user", "variable", "secret"),
    [
        (dovecot.TOKEN_USER, "LURELENS_IMAP_TOKEN_FILE", dovecot.TOKEN),
        (dovecot.ACCENTED_USER, "LURELENS_IMAP_PASSWORD_FILE", dovecot.ACCENTED_PASSWORD),
    ],
)
def test_a_token_or_password_from_a_file(user, variable, secret, mailbox, monkeypatch, tmp_path):
    url = mailbox.url.replace(mailbox.user, user)
    monkeypatch.delenv("LURELENS_IMAP_PASSWORD")
    assert "set LURELENS_IMAP_PASSWORD" in error_of(url)
    monkeypatch.setenv(variable, str(tmp_path / "secret"))
    (tmp_path / "secret").write_text(f"{secret}\n", "utf-8")
    assert list(read_file(url)) == []
    (tmp_path / "secret").write_text("hunter2")
    assert "refused the login" in (error := error_of(url))
    assert "hunter2" not in error


@pytest.mark.parametrize(
    "url", ["imaps://u:hunter2@127.0.0.1/INBOX", "imaps://u:hunter2/x@127.0.0.1/", "imap://u:hunter2@127.0.0.1/INBOX"]
)
def test_a_password_in_the_url_is_refused_and_not_repeated(url):
    (item,) = read_file(url)
    assert item.error
    assert "hunter2" not in repr(item)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.text("ab@:/%\\é+", min_size=1), st.sampled_from(["mail.example", "::1"]), st.text("ab %#?é@", min_size=1))
def test_an_account_survives_its_url(user, host, folder):
    assert parse_url(Account(user, host, 1993, folder).url) == Account(user, host, 1993, folder)


def test_a_mail_is_done_only_when_the_next_is_asked_for(mailbox, tmp_path):
    mailbox.add(*notes(1, 2, 3))
    for expected in ([1, 2], [2, 3]):
        with closing(imap.watch(mailbox.url, tmp_path / "state")) as items:
            assert [number_of(item) for item in islice(items, 2)] == expected
    assert (tmp_path / "state").stat().st_mode & 0o077 == 0


def test_watching_survives_a_dropped_connection_and_a_restart(mailbox, tmp_path):
    mailbox.add(*notes(1))
    with watching(mailbox.url, tmp_path / "state") as receive:
        assert receive() == 1
        mailbox.drop_connections()
        mailbox.add(*notes(2))
        assert receive() == 2
    mailbox.server.stop()
    with watching(mailbox.url, tmp_path / "state") as receive:
        mailbox.server.start()
        mailbox.add(*notes(3))
        assert receive() == 3


def test_a_renumbered_folder_is_read_again(mailbox, tmp_path):
    mailbox.add(*notes(1, 2), folder="Reports")
    with watching(mailbox.url_of("Reports"), tmp_path / "state") as receive:
        assert (receive(), receive()) == (1, 2)
        with mailbox.client() as client:
            client.delete("Reports")
        mailbox.add(*notes(3), folder="Reports")
        assert receive() == 3


def test_watching_refuses_a_wrong_start(mailbox, tmp_path, monkeypatch):
    state = tmp_path / "state"
    known = {"version": 1, "url": mailbox.url, "uidvalidity": 1, "uid": 1}
    for content, cause in (
        ([], "cannot be read"),
        (known | {"version": 2}, "newer"),
        (known | {"url": "x"}, "belongs"),
    ):
        state.write_text(json.dumps(content))
        with pytest.raises(LurelensError, match=cause):
            imap.watch(mailbox.url, state)
    monkeypatch.setenv("LURELENS_IMAP_PASSWORD", "wrong")
    with pytest.raises(LurelensError, match="refused the login"):
        next(imap.watch(mailbox.url, tmp_path / "new"))


def test_the_command_resumes_and_records_only_what_it_wrote(mailbox, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    command = [sys.executable, "-m", "lurelens", "watch", mailbox.url, "--format", "jsonl", "--interval", "0.05"]
    mailbox.add(*notes(1))
    assert subprocess.run([*command, "--output", "/dev/full"], capture_output=True, timeout=60).returncode == 2
    for number, ending in ((1, signal.SIGTERM), (2, signal.SIGINT)):
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            subject = json.loads(process.stdout.readline())["subject"]
            process.send_signal(ending)
            assert (subject, process.stdout.read(), process.wait()) == (f"Note {number}", b"", 0)
        mailbox.add(*notes(number + 1))


def test_batches_hold_what_is_there_and_are_recorded_once_the_next_is_asked_for(mailbox, tmp_path):
    def sizes(count):
        with closing(imap.watch_batches(mailbox.url, tmp_path / "state", 3, 0.05, threading.Event())) as batches:
            return [len(next(batches)) for _ in range(count)]

    mailbox.add(*(b"Subject: %d\r\n\r\nHello" % number for number in range(5)))
    assert sizes(2) == [3, 2]
    assert sizes(1) == [2]
