"""A Dask cluster as a pool of workers."""

import copy
import ipaddress
from concurrent.futures import Future
from urllib.parse import urlsplit

from lurelens.bulk.job import Job, Result, run, scanner_for
from lurelens.bulk.units import Unit
from lurelens.errors import LurelensError, needs_extra

with needs_extra("cluster"):
    from distributed import Client, KilledWorker, Security

CONNECT_SECONDS = 10
WORKER_WAIT_SECONDS = 60


def check_private(address: str) -> None:
    """Mail and reports cross the network here, so anything but loopback must be TLS."""
    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        if (
            parts.scheme == "tls"
            or parts.hostname == "localhost"
            or ipaddress.ip_address(parts.hostname or "").is_loopback
        ):
            return
    except ValueError:
        pass
    raise LurelensError(f"{address} is neither loopback nor tls://, so mail would cross the network unencrypted")


class ClusterPool:
    crash: type[Exception] = KilledWorker

    def __init__(self, job: Job, address: str) -> None:
        check_private(address)
        self.job = job
        try:
            security = Security(require_encryption=True) if address.startswith("tls://") else None
            if security and not (security.tls_ca_file and security.tls_client_cert):
                raise LurelensError("TLS needs Dask's settings distributed.comm.tls.ca-file and .client.cert")
            self._client = Client(address, timeout=CONNECT_SECONDS, security=security, set_as_default=False)
            self._client.wait_for_workers(1, timeout=WORKER_WAIT_SECONDS)
        except (OSError, ValueError, RuntimeError) as error:
            raise LurelensError(f"cannot use the cluster at {address}: {error.__cause__ or error}") from error
        addresses = list(self._client.nthreads())
        for worker in addresses:
            check_private(worker)
        self.workers = len(addresses)
        # Sent once, since a profile may be large. Unlike scattered data, a result is made again if its worker dies.
        self._sent_job = self._client.submit(copy.copy, job, pure=False)

    def submit(self, unit: Unit) -> "Future[Result]":
        return self._client.submit(run, self._sent_job, unit, scanner_for(self.job, None).model_name, pure=False)

    def recover(self) -> None:
        """Dask moves a dead worker's tasks, and its nanny starts a new one."""

    def close(self) -> None:
        self._client.close()
