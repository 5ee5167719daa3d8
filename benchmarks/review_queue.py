"""Time the review page's requests on a large queue of synthetic reports."""

import argparse
import random
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import count, islice
from pathlib import Path

import httpx
from running_service import running_service

from lurelens import Envelope, Report
from lurelens.mail.sources.item import Item
from lurelens.report import Evidence
from lurelens.serve.database import Database
from lurelens.serve.metrics import Metrics
from lurelens.serve.models import Models
from lurelens.serve.store import Store
from lurelens.serve.worker import Options
from lurelens.signals.exit import Exit

LARGEST = 0  # the campaign that holds a tenth of the mail


def synthetic_reports() -> Iterator[Report]:
    """A tenth in one campaign, three tenths in 1,000 others, and the rest benign and unlike any other."""
    chance = random.Random(0)
    words = ["".join(chance.choices("abcdefghijklmnopqrstuvwxyz", k=chance.randint(3, 9))) for _ in range(20_000)]
    for number in count():
        is_phishing = number % 10 < 4
        kind = LARGEST if number % 10 == 0 else chance.randint(1, 1000) if is_phishing else 10_000 + number
        text = " ".join(random.Random(kind).choices(words, k=220))
        sender, link = f"from{number}@site{kind}.example", f"https://site{kind}.example/login"
        date = f"2026-{chance.randint(1, 12):02}-{chance.randint(1, 28):02}T10:00:00+00:00"
        yield Report(
            f"synthetic#{number}",
            "phishing" if is_phishing else "benign",
            round(chance.random() / 10 + 0.9 * is_phishing, 6),
            subject=text[:40],
            sender=sender,
            text=text,
            evidence=(Evidence(text[:80], 0, 80, 1.0, ()),),
            links=(link,),
            exits=(Exit("link", link, "Sign in", "unknown", is_phishing),),
            envelope=Envelope(sender, (f"user{number % 5000}@corp.example",), date=date, message_id=f"<{number}@m>"),
        )


def fill(folder: Path, mails: int) -> None:
    database = Database(folder)
    store, scanned_with = Store(database), Models(database, Options(), Metrics()).in_use.digest
    store.expect(scanned_with)
    reports = islice(synthetic_reports(), mails)
    started = time.process_time()
    while batch := list(islice(reports, 2000)):
        store.add(((Item("", (report.source + report.text).encode()), [report]) for report in batch), scanned_with)
    each = 1000 * (time.process_time() - started) / mails
    print(f"Stored and grouped {mails:,} mails: {each:.2f} ms of CPU each, {database.path.stat().st_size / 1e6:.0f} MB")
    database.close()


def measure(client: httpx.Client) -> None:
    def report(name: str, request: Callable[[int], httpx.Response], times: int = 5) -> None:
        seconds = [request(number).raise_for_status().elapsed.total_seconds() for number in range(times)]
        print(f"{name:<44}{1000 * statistics.median(seconds):>8.0f} ms")

    def queue(**view: str) -> httpx.Response:
        return client.get("/review/queue", params=view)

    def verdict(ids: list[int]) -> httpx.Response:
        return client.post("/v1/verdicts", json={"ids": ids, "label": "phishing"})

    campaign = client.get("/v1/mails/1").json()["entry"]["campaign"]
    members = [entry["id"] for entry in client.get("/v1/mails", params={"campaign": campaign, "limit": 10**6}).json()]
    report("Look for changes", lambda _: client.get("/review/state"))
    report("The queue by campaign", lambda _: queue(by="campaign"))
    report("The queue by campaign, newest first", lambda _: queue(by="campaign", order="newest"))
    report("The queue by mail", lambda _: queue())
    report("Open a mail", lambda number: client.get(f"/review/mails/{members[number]}"))
    report("A verdict", lambda _: verdict([members.pop()]))
    report("A new search", lambda number: queue(search=f"user{number}@corp.example"))
    report("The same search again", lambda _: queue(search="user4@corp.example"))
    report(f"Open the campaign of {len(members) + 5:,}", lambda _: client.get(f"/review/campaigns/{campaign}"), 1)
    report("Open it again", lambda _: client.get(f"/review/campaigns/{campaign}"))
    report("One verdict for it", lambda _: verdict(members), 1)
    report("Add a mail", lambda number: client.post("/v1/mails", content=b"Subject: New\n\nMail %d." % number))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mails", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder:
        fill(Path(folder), parser.parse_args().mails)
        with running_service(data=Path(folder)) as service:
            measure(httpx.Client(base_url=service.url, trust_env=False, timeout=120))
