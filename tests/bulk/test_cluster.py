"""A real scheduler and two workers, on loopback."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from mailing import COMMAND, lurelens, mbox
from test_processes import mails

from lurelens import LurelensError
from lurelens.bulk.cluster import check_private


@contextmanager
def cluster(scheme, folder, environment):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address = f"{scheme}://127.0.0.1:{port}"
    quiet = ["--host", "127.0.0.1", "--protocol", scheme, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

    def start(program, *arguments):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *arguments, *quiet]
        return subprocess.Popen(command, env=environment, cwd=folder, stderr=subprocess.PIPE)

    processes = [start("scheduler", "--port", str(port))]
    processes += [start("worker", address, "--nthreads", "1", "--no-nanny") for _ in range(2)]
    try:
        for worker in processes[1:]:
            assert any(b"Registered to" in line for line in worker.stderr)
        yield address, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.communicate()


def tls_environment(folder):
    key, certificate = folder / "key.pem", folder / "cert.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 1".split()
    subprocess.run([*request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    settings = {"CA_FILE": certificate}
    for role in ("SCHEDULER", "WORKER", "CLIENT"):
        settings |= {f"{role}__CERT": certificate, f"{role}__KEY": key}
    return os.environ | {f"DASK_DISTRIBUTED__COMM__TLS__{name}": str(path) for name, path in settings.items()}


@pytest.mark.skipif(not shutil.which("openssl"), reason="openssl is not installed")
def test_over_tls_with_a_worker_killed_midway_the_output_equals_the_local_run(tmp_path):
    environment = tls_environment(tmp_path)
    inputs, out = tmp_path / "inputs", tmp_path / "out"
    inputs.mkdir()
    (inputs / "a.mbox").write_bytes(mbox(mails(4000)))
    (inputs / "b.eml").write_bytes(mails(1)[0])
    with cluster("tls", tmp_path, environment) as (address, workers):
        scan = subprocess.Popen(
            [*COMMAND, "scan", ".", "-f", "jsonl", "-o", out, "--cluster", address], cwd=inputs, env=environment
        )
        while not (out.exists() and out.stat().st_size):
            assert scan.poll() is None
            time.sleep(0.005)
        workers[0].kill()
        written_by_then = out.stat().st_size
        assert scan.wait() == 1
        assert b"TLS needs" in lurelens("scan", inputs, "--cluster", address).stderr
    assert written_by_then < out.stat().st_size
    assert out.read_bytes() == lurelens("scan", ".", "-f", "jsonl", cwd=inputs).stdout


def test_only_loopback_may_go_without_tls():
    for address in ("127.0.0.1:8786", "tcp://localhost:1", "tcp://[::1]:1", "tls://scheduler.example:8786"):
        check_private(address)
    for address in ("scheduler.example:8786", "tcp://192.0.2.1:1", "tcp://127.0.0.1.example:1", "tcp://["):
        with pytest.raises(LurelensError, match="unencrypted"):
            check_private(address)
