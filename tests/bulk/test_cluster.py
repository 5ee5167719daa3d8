"""A real scheduler and two workers, on loopback."""

import os
import shutil
import subprocess
import time

import pytest
from dask_cluster import running_cluster
from mailing import COMMAND, json_lines, lurelens, mbox
from test_processes import mails

from lurelens import LurelensError
from lurelens.bulk.cluster import check_private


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
    with running_cluster("tls", tmp_path, environment) as (address, workers):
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


def test_workers_get_the_profile_though_they_lack_its_file(tmp_path):
    client, elsewhere = tmp_path / "client", tmp_path / "elsewhere"
    client.mkdir()
    elsewhere.mkdir()
    (client / "a.mbox").write_bytes(mbox(mails(300)))
    (client / "ours.toml").write_text('block = ["reed.example"]\nthresholds = {suspicious = 0.2, phishing = 0.3}')
    scan = ["scan", "a.mbox", "-f", "jsonl", "--trust-auth", "mx.corp.example"]
    with running_cluster("tcp", elsewhere) as (address, _):
        for profile in (["--profile", "ours.toml"], []):  # the workers outlive each scan
            output = lurelens(*scan, *profile, "--cluster", address, cwd=client).stdout
            assert output == lurelens(*scan, *profile, "--jobs", 1, cwd=client).stdout
            codes = [finding["code"] for report in json_lines(output) for finding in report["findings"]]
            assert (codes.count("blocked"), codes.count("auth_unmatched")) == (300 if profile else 0, 300)


def test_only_loopback_may_go_without_tls():
    for address in ("127.0.0.1:8786", "tcp://localhost:1", "tcp://[::1]:1", "tls://scheduler.example:8786"):
        check_private(address)
    for address in ("scheduler.example:8786", "tcp://192.0.2.1:1", "tcp://127.0.0.1.example:1", "tcp://["):
        with pytest.raises(LurelensError, match="unencrypted"):
            check_private(address)
