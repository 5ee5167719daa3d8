"""The system's rspamd with its stock offline rules, in a network namespace that has only loopback.

    with running_rspamd() as rspamd:
        symbols = rspamd.check(raw)["symbols"]

Clients reach it through Unix sockets: `rspamc -h {rspamd.socket}`. A program that rspamd must reach is started inside
the namespace, with `rspamd.inside` before its command.
"""

import http.client
import json
import os
import re
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

STOCK = Path("/etc/rspamd")
PLUGIN = Path(__file__).parent.parent / "integrations" / "rspamd"

_PATH = f"{os.environ.get('PATH', '')}:/usr/sbin:/sbin"
_UNSHARE = ["unshare", "--net"] if os.name == "posix" and os.getuid() == 0 else ["unshare", "--net", "--map-root-user"]
# These ask DNS or rspamd.com, or have only remote lists.
_ONLINE = "arc asn bimi dkim dkim_signing dmarc fuzzy_check mx_check multimap rbl rspamd_update spf surbl".split()
_REMOTE_LIST = re.compile(r'^\s*"[^"\n]*https?://[^"\n]*",?\n', re.M)


def missing(bayes=False):
    """What this machine lacks, or None."""
    for program in ("rspamd", "unshare", "nsenter", "ip", *["redis-server"] * bayes):
        if not shutil.which(program, path=_PATH):
            return program
    if subprocess.run([*_UNSHARE, "true"], capture_output=True).returncode:
        return "the right to make a network namespace"
    return None


class Rspamd:
    def __init__(self, root, inside):
        self.root, self.inside = root, inside
        self.socket, self.controller_socket, self.milter_socket = (root / name for name in ("scan", "admin", "milter"))
        self.log = root / "rspamd.log"
        self.process = None  # the main one; its workers are its children

    def check(self, raw, **envelope):
        """`envelope` is what a mail server would tell, such as `IP` and `From`."""
        return json.loads(self._ask(self.socket, "POST", "/checkv2", raw, envelope)[1])

    def learn(self, raw, *, spam):
        """Train Bayes on one message. False when rspamd declines, as for a short or a known one."""
        return self._ask(self.controller_socket, "POST", "/learnspam" if spam else "/learnham", raw)[0] == 200

    def _ask(self, address, method, path, body=None, headers=()):
        connection = http.client.HTTPConnection("localhost")
        with socket.socket(socket.AF_UNIX) as connection.sock:
            connection.sock.settimeout(120)
            connection.sock.connect(str(address))
            connection.request(method, path, body, dict(headers))
            response = connection.getresponse()
            return response.status, response.read()

    def _wait_until(self, is_ready):
        for _ in range(6000):
            assert self.process.poll() is None, f"rspamd ended: {(self.root / 'output').read_text()}"
            with suppress(OSError):
                if is_ready():
                    return
            time.sleep(0.05)
        raise TimeoutError("rspamd did not become ready")


@contextmanager
def running_rspamd(*, plugin=False, bayes=False, quick=False, workers=1, dns=None, files=None):
    """plugin: install Lurelens' plugin as the manual says. bayes: start Redis for it; `learn` 200 of each class.

    quick: start at once, without compiling the rules or the list of public suffixes. Not for measuring.
    dns: check SPF, DKIM and DMARC against these TXT records, by name. Other names get no answer.
    files: more configuration, by path below /etc/rspamd.
    """
    with tempfile.TemporaryDirectory(prefix="rspamd-") as folder, _namespace() as (inside, start):
        root = Path(folder)
        rspamd = Rspamd(root, inside)
        _configure(rspamd, plugin, bayes, quick, workers, dns, files or {})
        with open(root / "output", "wb") as output:
            if bayes:
                start(["redis-server", "--bind", "127.0.0.1", "--save", "", "--dir", folder], output)
            places = {"CONFDIR": root / "etc", "LOCAL_CONFDIR": root / "etc", "DBDIR": root, "RUNDIR": root}
            variables = [f"--var={name}={path}" for name, path in {**places, "LOGDIR": root}.items()]
            command = ["rspamd", "--no-fork", "--insecure", "-c", root / "etc" / "rspamd.conf", *variables]
            rspamd.process = start(command, output)
        rspamd._wait_until(lambda: rspamd._ask(rspamd.socket, "GET", "/ping")[0] == 200)
        if not quick:
            rspamd._wait_until(lambda: re.search(r"\(normal\).*full hyperscan database", rspamd.log.read_text()))
        yield rspamd


@contextmanager
def _namespace():
    """The command prefix that enters it, and a function that starts a program there until the block ends."""
    hold = [*_UNSHARE, "sh", "-c", "ip link set lo up && echo up && exec cat"]
    environment = {**os.environ, "PATH": _PATH}
    started = []

    def start(command, output):
        started.append(
            subprocess.Popen([*inside, *command], stdout=output, stderr=output, env=environment, process_group=0)
        )
        return started[-1]

    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment) as holder:
        assert holder.stdout.readline() == b"up\n", "no network namespace"
        as_user = ["--user", "--preserve-credentials"] if "--map-root-user" in _UNSHARE else []
        inside = ["nsenter", f"--target={holder.pid}", "--net", *as_user]
        try:
            yield inside, start
        finally:
            for process in started:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
                process.wait()


def _configure(rspamd, plugin, bayes, quick, workers, dns, files):
    etc = rspamd.root / "etc"
    shutil.copytree(STOCK, etc, ignore=shutil.ignore_patterns("local.d", "override.d", "plugins.d", "*.local*"))
    (etc / "modules.d" / "lurelens.conf").unlink(missing_ok=True)
    for module in (etc / "modules.d").iterdir():
        module.write_text(_REMOTE_LIST.sub("", module.read_text()))
    main = (etc / "rspamd.conf").read_text()
    for port, address in ((11333, rspamd.socket), (11334, rspamd.controller_socket), (11332, rspamd.milter_socket)):
        main = main.replace(f'"localhost:{port}"', f'"{address}"')
    settings = {
        "rspamd.conf": main,
        **{f"override.d/{module}.conf": "enabled = false;" for module in _ONLINE},
        "override.d/phishing.conf": "phishtank_enabled = false; openphish_enabled = false;",
        "override.d/greylist.conf": "enabled = false;",
        "override.d/hfilter.conf": "enabled = false;",
        "override.d/history_redis.conf": "enabled = false;",
        "override.d/options.inc": (
            f'filters = "chartable,regexp"; disable_monitoring = true; disable_hyperscan = {json.dumps(quick)};'
            'dns { nameserver = ["127.0.0.1:53"]; timeout = 0.01s; retransmits = 1; }'
        ),
        "override.d/worker-normal.inc": f"count = {workers};",
        "override.d/worker-proxy.inc": 'upstream "local" { default = yes; self_scan = yes; }',
    }
    if quick:
        settings["suffixes.dat"] = "com\nexample"
        settings["local.d/options.inc"] = f'url_tld = "{etc}/suffixes.dat";'
    if dns:
        records = [{"name": name, "type": "txt", "replies": [text]} for name, text in dns.items()]
        settings |= {f"override.d/{module}.conf": "" for module in ("spf", "dkim", "dmarc")}
        settings["override.d/options.inc"] = (
            settings["override.d/options.inc"]
            .replace("chartable,", "chartable,dkim,")
            .replace("timeout = 0.01s;", f"timeout = 60s; fake_records = {json.dumps(records)};")
        )
    if bayes:
        settings["local.d/classifier-bayes.conf"] = 'servers = "127.0.0.1";'
    if plugin:
        settings["plugins.d/lurelens.lua"] = (PLUGIN / "lurelens.lua").read_text()
        settings["modules.d/lurelens.conf"] = (PLUGIN / "lurelens.conf").read_text()
    for name, text in {**settings, **files}.items():
        (etc / name).parent.mkdir(exist_ok=True)
        (etc / name).write_text(text + "\n")
