"""A real Dask scheduler and two workers, on loopback."""

import socket
import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running_cluster(scheme, folder, environment=None):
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
