"""A real Dovecot on loopback, from a temporary configuration.

In a conftest.py: `from dovecot import dovecot_server, mailbox`. Then `mailbox` is a new user's empty INBOX, with the
login and the CA already in the environment.
"""

import base64
import grp
import imaplib
import itertools
import os
import pwd
import shutil
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = 'correct "horse" battery'
TOKEN_USER, TOKEN = "token@corp.example", "a-bearer-token"
ACCENTED_USER, ACCENTED_PASSWORD = "accent@corp.example", "pässwört"

_CONFIG = """
base_dir = {root}/run
state_dir = {root}/state
log_path = {root}/log
listen = 127.0.0.1
protocols = imap
ssl = required
ssl_cert = <{root}/cert.pem
ssl_key = <{root}/key.pem
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
default_login_user = {login_user}
default_internal_user = {internal_user}
default_internal_group = {internal_group}
first_valid_uid = 1
mail_location = maildir:{root}/mail/%u
mail_fsync = never
passdb {{
  driver = passwd-file
  args = {root}/passwd
}}
passdb {{
  driver = static
  args = password={{PLAIN.b64}}{password}
}}
userdb {{
  driver = static
  args = uid={uid} gid={gid} home={root}/mail/%u
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = 0
  }}
  inet_listener imaps {{
    port = {port}
  }}
}}
"""


class Dovecot:
    def __init__(self, program, root):
        self.program, self.root = program, root
        self.ca_file = root / "cert.pem"
        self.config = root / "dovecot.conf"
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._configure()

    def _configure(self):
        certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=test"
        names = "-addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out cert.pem"
        subprocess.run(
            ["openssl", *certificate.split(), *names.split()], cwd=self.root, check=True, capture_output=True
        )
        is_root = os.getuid() == 0
        owner = pwd.getpwnam("nobody") if is_root else pwd.getpwuid(os.getuid())
        self.root.chmod(0o755)
        (self.root / "mail").mkdir()
        os.chown(self.root / "mail", owner.pw_uid, owner.pw_gid)
        logins = f"{TOKEN_USER}:{{PLAIN}}{TOKEN}\n{ACCENTED_USER}:{{PLAIN}}{ACCENTED_PASSWORD}\n"
        (self.root / "passwd").write_text(logins, "utf-8")
        settings = _CONFIG.format(
            root=self.root,
            port=self.port,
            password=base64.b64encode(PASSWORD.encode()).decode(),
            uid=owner.pw_uid,
            gid=owner.pw_gid,
            login_user="dovenull" if is_root else owner.pw_name,
            internal_user="dovecot" if is_root else owner.pw_name,
            internal_group="dovecot" if is_root else grp.getgrgid(owner.pw_gid).gr_name,
        )
        self.config.write_text(settings)

    def start(self):
        self.process = subprocess.Popen([self.program, "-F", "-c", self.config])
        for _ in range(400):
            try:
                socket.create_connection(("127.0.0.1", self.port)).close()
                return
            except OSError:
                assert self.process.poll() is None, "Dovecot did not start"
                time.sleep(0.05)
        raise TimeoutError("Dovecot does not listen")

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def admin(self, *arguments):
        return subprocess.run(["doveadm", "-c", self.config, *arguments], check=True, capture_output=True)


class Mailbox:
    def __init__(self, server, user):
        self.server, self.user = server, user
        self.url = self.url_of("INBOX")

    def url_of(self, folder):
        return f"imaps://{self.user}@127.0.0.1:{self.server.port}/{folder}"

    @contextmanager
    def client(self):
        context = ssl.create_default_context(cafile=self.server.ca_file)
        with imaplib.IMAP4_SSL("127.0.0.1", self.server.port, ssl_context=context) as client:
            client.login(self.user, PASSWORD)
            yield client

    def add(self, *messages, folder="INBOX"):
        with self.client() as client:
            client.create(folder)
            for raw in messages:
                assert client.append(folder, None, None, raw)[0] == "OK"

    def drop_connections(self):
        self.server.admin("kick", self.user)


@pytest.fixture(scope="session")
def dovecot_server():
    program = shutil.which("dovecot", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
    if not (program and shutil.which("openssl")):
        pytest.skip("needs Dovecot and OpenSSL (apt install dovecot-imapd openssl)")
    if not subprocess.check_output([program, "--version"]).startswith(b"2.3"):
        pytest.skip("needs Dovecot 2.3: later releases have another configuration language")
    pytest.importorskip("imapclient", reason="needs the imap extra")
    # Not under pytest's own folder, which Dovecot's users may not enter.
    with tempfile.TemporaryDirectory(prefix="dovecot-", ignore_cleanup_errors=True) as root:
        server = Dovecot(program, Path(root))
        server.start()
        yield server
        server.stop()


_user_numbers = itertools.count(1)


@pytest.fixture
def mailbox(dovecot_server, monkeypatch):
    for name in [name for name in os.environ if name.startswith("LURELENS_IMAP_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("LURELENS_IMAP_PASSWORD", PASSWORD)
    monkeypatch.setenv("LURELENS_IMAP_CA_FILE", str(dovecot_server.ca_file))
    return Mailbox(dovecot_server, f"user{next(_user_numbers)}@corp.example")
