"""Prometheus metrics. No label holds anything from a mail."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from lurelens.judge.verdict import SEVERITY


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        messages = Counter("lurelens_messages", "Messages scanned.", ["verdict"], registry=registry)
        self.messages = {verdict: messages.labels(verdict) for verdict in SEVERITY}
        self.scan_seconds = Counter("lurelens_scan_cpu_seconds", "Processor time of the workers.", registry=registry)
        self.worker_deaths = Counter(
            "lurelens_worker_deaths", "Workers that crashed or were killed.", registry=registry
        )
        self.requests = Counter("lurelens_requests", "HTTP requests.", ["route", "status"], registry=registry)
        self.seconds = Histogram("lurelens_request_seconds", "Time to answer a request.", ["route"], registry=registry)
        self.feeds = Gauge("lurelens_imap_feeds_stopped", "IMAP feeds that an error has ended.", registry=registry)
        self.failing_feeds = Gauge("lurelens_imap_feeds_failing", "IMAP feeds that are retrying.", registry=registry)
