"""Prometheus metrics. No label holds anything from a mail."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from lurelens.judge.verdict import SEVERITY


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.messages = Counter("lurelens_messages", "Messages scanned.", ["verdict"], registry=registry)
        self.requests = Counter("lurelens_requests", "HTTP requests.", ["route", "status"], registry=registry)
        self.seconds = Histogram("lurelens_request_seconds", "Time to answer a request.", ["route"], registry=registry)
        self.feeds = Gauge("lurelens_imap_feeds_stopped", "IMAP feeds that an error has ended.", registry=registry)
        self.failing_feeds = Gauge("lurelens_imap_feeds_failing", "IMAP feeds that are retrying.", registry=registry)
        for verdict in SEVERITY:
            self.messages.labels(verdict)
