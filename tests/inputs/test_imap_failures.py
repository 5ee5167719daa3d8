"""Dovecot fails by itself on a mail that it cannot open. Exchange's answers come from a relay in front of it."""

import os
import re
import select
import socket
import socketserver
import ssl
import subprocess
import threading
from contextlib import closing, contextmanager, suppress
from itertools import islice

import pytest
from input_mail import mail
from mailing import lurelens

from lurelens.mail import imap
from lurelens.mail.sources import imap_cursor
from lurelens.mail.sources.paths import read_file

THROTTLED = b"BAD Request is throttled. Suggested Backoff Time: 70 milliseconds"
KEY = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"


@pytest.fixture(autouse=True)
def three_mails(mailbox, monkeypatch):
    monkeypatch.setattr(imap, "FIRST_RETRY_SECONDS", 0.001)
    mailbox.add(*(mail(subject=f"Note {number}") for number in (1, 2, 3)))


def outcome(items):
    return [None if item.error else int(re.search(rb"Note (\d)", item.raw)[1]) for item in items]


@pytest.fixture
def relay(mailbox, tmp_path, monkeypatch):
    """Gives a URL at which `answer(command)` may reply in the server's place. Its CA is a plain one."""
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for command in (
        f"req -x509 {KEY} -subj /CN=ca -keyout ca.key -out ca.pem",
        f"req {KEY} -subj /CN=relay -keyout key.pem -out request",
        "x509 -req -in request -CA ca.pem -CAkey ca.key -CAcreateserial -extfile names -out cert.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    monkeypatch.setenv("LURELENS_IMAP_CA_FILE", str(tmp_path / "ca.pem"))
    front = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    front.load_cert_chain(tmp_path / "cert.pem", tmp_path / "key.pem")
    back = ssl.create_default_context(cafile=mailbox.server.ca_file)

    @contextmanager
    def start(answer):
        def handle(accepted, *_):
            plain = socket.create_connection(("127.0.0.1", mailbox.server.port))
            with (
                suppress(OSError),
                back.wrap_socket(plain, server_hostname="127.0.0.1") as server,
                front.wrap_socket(accepted, server_side=True) as client,
            ):
                while data := (ready := select.select([client, server], [], [])[0][0]).recv(1 << 16):
                    if ready is client and (reply := answer(data)):
                        client.sendall(b"%s %s\r\n" % (data.split()[0], reply))
                    else:
                        (server if ready is client else client).sendall(data)

        with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handle) as listener:
            listener.daemon_threads = True
            threading.Thread(target=listener.serve_forever, args=[0.01], daemon=True).start()
            try:
                yield mailbox.url.replace(f":{mailbox.server.port}/", f":{listener.server_address[1]}/")
            finally:
                listener.shutdown()

    return start


def test_a_mail_that_dovecot_cannot_open_costs_only_itself(mailbox, tmp_path):
    files = [
        file for folder in ("cur", "new") for file in (mailbox.server.root / "mail" / mailbox.user / folder).iterdir()
    ]
    next(file for file in files if b"Note 2" in file.read_bytes()).chmod(0)
    items = list(read_file(mailbox.url))
    assert outcome(items) == [1, None, 3]
    assert items[1].source.endswith("#2") and "cannot give this message" in items[1].error
    with closing(imap.watch(mailbox.url, tmp_path / "state")) as watched:
        assert outcome(islice(watched, 3)) == [1, None, 3]


@pytest.mark.parametrize("refusal", [b"NO The requested message could not be converted.", b"NO [UNAVAILABLE] Error"])
@pytest.mark.parametrize(("uids", "expected"), [(b"1", [None, 2, 3]), (b"23", [1, None, None])])
def test_refused_mails_cost_only_themselves(relay, refusal, uids, expected):
    with relay(lambda command: re.search(rb"FETCH \S*[%s]\S* .*BODY" % uids, command) and refusal) as url:
        assert outcome(read_file(url)) == expected


@pytest.mark.parametrize("step", [b"LOGIN", b"EXAMINE", b"SEARCH", b"FETCH 2 (BODY"])
def test_throttling_is_waited_out_and_blames_no_mail(relay, step, monkeypatch, capsys):
    monkeypatch.setattr(imap_cursor, "_FETCH_BYTES", 1)
    refusals = iter([THROTTLED] * (imap_cursor.TRIES + 1))
    with relay(lambda command: step in command and next(refusals, None)) as url:
        assert outcome(read_file(url)) == [1, 2, 3]
    assert capsys.readouterr().err.count("throttling this account; trying again in 0.07 s") == imap_cursor.TRIES + 1


def test_a_server_that_gives_no_mail_at_all_is_waited_for(relay, monkeypatch):
    monkeypatch.setattr(imap_cursor, "_FETCH_BYTES", 1)
    refusals = []
    with relay(lambda command: b"BODY" in command and refusals and refusals.pop()) as url:
        items = read_file(url)
        first = next(items)
        refusals += [b"NO Server Unavailable. 15"] * (imap_cursor.TRIES + 2)
        rest = list(items)
    assert outcome([first, *rest]) == [1, 2, 3]


def test_a_scan_that_gives_up_says_what_is_left(relay):
    with relay(lambda command: b"FETCH" in command and THROTTLED) as url:
        (item,) = read_file(url)
    assert "the mail after UID 0 was not read" in item.error


def test_a_plain_private_ca_is_trusted_under_newer_pythons_defaults(relay, monkeypatch):
    def strict_context(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict_context)
    with relay(lambda _: None) as url:
        assert outcome(read_file(url)) == [1, 2, 3]


def test_a_state_file_has_one_watcher_and_a_log_is_private(mailbox, tmp_path):
    with closing(imap.watch(mailbox.url, tmp_path / "state")) as items:
        next(items)
        second = lurelens("watch", mailbox.url, "--state", tmp_path / "state", "-o", tmp_path / "log", timeout=60)
    assert (second.returncode, b"another program is writing" in second.stderr) == (2, True)
    assert os.stat(tmp_path / "log").st_mode & 0o077 == 0
