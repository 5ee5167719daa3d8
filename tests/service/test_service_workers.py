"""The processes behind the service. A worker that is stopped by a signal stands for one with a slow mail."""

import asyncio
import os
import shutil
import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from running_service import running_service
from service_mail import PHISHING, RECEIPT, eventually, mbox

from lurelens.model.folder import BUNDLED
from lurelens.serve import lanes

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the service forks workers only on Linux")

# Run by every Python that has it on its path.
CRASH = """
import os
from lurelens.scanner import Scanner
scan_each = Scanner.scan_each
Scanner.scan_each = lambda self, items: os.abort() if any(b"crash" in i.raw for i in items) else scan_each(self, items)
"""


def forkers(service):
    return psutil.Process(service.process.pid).children()


def workers(service):
    return [worker for forker in forkers(service) for worker in forker.children()]


def have_ended(processes):
    try:
        return all(not process.is_running() or process.status() == psutil.STATUS_ZOMBIE for process in processes)
    except psutil.NoSuchProcess:
        return False


def metric(client, name):
    return float(next(line for line in client.get("/metrics").text.splitlines() if line.startswith(name)).split()[1])


@pytest.fixture
def started(httpx, tmp_path):
    """A service with one job and one worker, which crashes on a mail that says so."""
    (tmp_path / "sitecustomize.py").write_text(CRASH)
    path = os.pathsep.join([str(tmp_path), *filter(None, sys.path)])
    with (
        running_service("--jobs", "1", env={"PYTHONPATH": path}) as service,
        httpx.Client(base_url=service.url, trust_env=False, timeout=60) as client,
    ):
        client.post("/v1/scan", content=RECEIPT)
        yield service, client


def hold_up(service, client, pool):
    """A request, and the worker that has its mail and gets nowhere."""
    (worker,) = workers(service)
    worker.suspend()
    process = psutil.Process(service.process.pid)
    written = process.io_counters().write_chars
    held = pool.submit(client.post, "/v1/scan", content=PHISHING)
    eventually(lambda: process.io_counters().write_chars >= written + len(PHISHING))
    return held, worker


def test_a_slow_mail_holds_up_no_other_and_outlives_its_worker(started, scanner):
    service, client = started
    with ThreadPoolExecutor() as pool:
        held, worker = hold_up(service, client, pool)
        assert client.post("/v1/scan", content=RECEIPT).json()["verdict"] == "benign"
        assert client.post("/v1/scan/batch", content=mbox(RECEIPT)).json()["verdict"] == "benign"
        assert not held.done()
        worker.kill()
        assert held.result().content == scanner.scan(PHISHING).to_json()
    assert metric(client, "lurelens_worker_deaths_total") == 1
    assert metric(client, 'lurelens_messages_total{verdict="phishing"}') == 1
    assert metric(client, "lurelens_scan_cpu_seconds_total") > 0


def test_a_crash_costs_only_its_mail_and_even_the_forker_is_replaced(started):
    service, client = started
    crash = b"Subject: crash\n\nHello\n"
    assert client.post("/v1/scan", content=crash).json()["error"] == "this message crashed its worker"
    client.post("/v1/mails", content=mbox(RECEIPT, crash, PHISHING))
    verdicts = {entry["id"]: entry["verdict"] for entry in client.get("/v1/mails").json()}
    assert verdicts == {1: "benign", 2: "unreadable", 3: "phishing"}
    for process in workers(service) + forkers(service):
        process.kill()
    assert client.post("/v1/scan", content=PHISHING).json()["verdict"] == "phishing"


def test_a_switch_of_model_lets_a_scan_finish_and_then_ends_the_old_processes(started):
    service, client = started
    old = forkers(service) + workers(service)
    with ThreadPoolExecutor() as pool:
        held, worker = hold_up(service, client, pool)
        client.put("/v1/model", json={"name": "original"}).raise_for_status()
        worker.resume()
        assert held.result().json()["verdict"] == "phishing"
    eventually(lambda: have_ended(old))
    assert metric(client, "lurelens_worker_deaths_total") == 0


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_stopped_service_answers_what_it_has_and_leaves_no_process(started, how):
    service, client = started
    processes = forkers(service) + workers(service)
    with ThreadPoolExecutor() as pool:
        held, worker = hold_up(service, client, pool)
        service.process.send_signal(how)
        if how != signal.SIGKILL:
            for process in processes:
                process.terminate()  # as systemd does
            worker.resume()
            assert held.result().json()["verdict"] == "phishing"
    service.process.wait(60)
    eventually(lambda: have_ended(processes))
    assert len(service.log.read_text().splitlines()) == 1


def test_new_workers_keep_the_model_when_its_folder_has_gone(httpx, scanner, tmp_path):
    model = shutil.copytree(BUNDLED, tmp_path / "model")
    with running_service("--model", str(model)) as service:
        shutil.rmtree(model)
        answer = httpx.post(f"{service.url}/v1/scan", content=PHISHING, trust_env=False, timeout=60)
        assert answer.content == scanner.scan(PHISHING).to_json()
        for process in workers(service) + forkers(service):
            process.kill()
        answer = httpx.post(f"{service.url}/v1/scan", content=PHISHING, trust_env=False, timeout=60)
        assert answer.status_code == 503 and "not a model folder" in answer.json()["detail"]


def test_where_there_is_no_fork_the_main_process_scans(httpx, scanner, tmp_path, monkeypatch):
    from fastapi.testclient import TestClient

    from lurelens.serve import access, app, database, models, service, worker

    monkeypatch.setattr(models, "sys", SimpleNamespace(platform="darwin"))
    scanning = service.Service(database.Database(tmp_path), worker.Options(), 10_000, 10_000)
    with TestClient(app.create_app(scanning, access.Access()), base_url="http://localhost") as client:
        for path in ("/v1/scan", "/v1/scan?store=true"):
            assert client.post(path, content=PHISHING).content == scanner.scan(PHISHING).to_json()
        assert metric(client, "lurelens_scan_cpu_seconds_total") == 0


@pytest.mark.parametrize("jobs", [1, 3])
def test_as_many_mails_are_scanned_at_once_as_there_are_jobs(jobs, monkeypatch):
    monkeypatch.setattr(lanes, "SLOW_SECONDS", 600)
    together, running, counts = threading.Barrier(jobs, timeout=30), set(), []

    def job():
        running.add(threading.get_ident())
        together.wait()
        threading.Event().wait(0.01)
        counts.append(len(running))
        running.remove(threading.get_ident())

    async def post_many():
        lane = lanes.Lanes(jobs).heavy_mail
        await asyncio.gather(*(lane(job) for _ in range(4 * jobs)))

    with ThreadPoolExecutor() as pool:  # a browser may have the main thread's event loop
        pool.submit(asyncio.run, post_many()).result()
    assert max(counts) == jobs


@settings(max_examples=25)
@given(st.integers(0, 40), st.integers(1, 4))
def test_mapping_ahead_keeps_the_order_and_reads_little_ahead(count, threads):
    read = []
    results = lanes.map_ahead(str, (read.append(number) or number for number in range(count)), threads)
    for number in range(count):
        assert next(results) == str(number) and len(read) <= number + 1 + 2 * threads
    assert list(results) == []
