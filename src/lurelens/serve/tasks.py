"""Long work that goes on behind the page: it shows its progress, and can be cancelled."""

import secrets
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from queue import SimpleQueue
from typing import Literal

from lurelens.errors import LurelensError
from lurelens.progress import warn

KEPT = 200  # tasks that have ended, for those who ask how

Kind = Literal["upload", "rescan", "adapt"]


@dataclass
class Task:
    kind: Kind
    title: str
    id: str = field(default_factory=lambda: secrets.token_hex(8))  # not a count, which a restart would repeat
    state: Literal["waiting", "running", "done", "cancelled", "failed"] = "waiting"
    is_cancelling: bool = False
    progress: float | None = None  # from 0 to 1
    mails: int = 0  # dealt with so far
    total: int | None = None  # of a rescan: how many were outdated
    known: int = 0  # of an upload: how many of those were in the queue already
    skipped: int = 0  # of an upload: a folder's files that hold no mail
    first: int | None = None  # of an upload: its first mail
    message: str = ""  # the cause of a failure, or the name of the adapted model

    @property
    def is_active(self) -> bool:
        return self.state in ("waiting", "running")


Job = Callable[[Task], None]  # returns soon after `is_cancelling` is set


class Tasks:
    """Those of one kind run in turn."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._tasks: dict[str, Task] = {}
        self._lines: dict[Kind, SimpleQueue[tuple[Task, Job]]] = {}

    def start(self, task: Task, job: Job) -> Task:
        with self._lock:
            for old in [old for old in self._tasks.values() if not old.is_active][:-KEPT]:
                del self._tasks[old.id]
            self._tasks[task.id] = task
            if task.kind not in self._lines:
                self._lines[task.kind] = SimpleQueue()
                # A daemon, so that the service stops at once. Each batch is a transaction.
                threading.Thread(target=_work, args=(self._lines[task.kind],), name=task.kind, daemon=True).start()
            self._lines[task.kind].put((task, job))
        return task

    def get(self, id: str) -> Task | None:
        return self._tasks.get(id)

    def of_kind(self, *kinds: Kind) -> list[Task]:
        """Oldest first."""
        with self._lock:
            return [task for task in self._tasks.values() if task.kind in kinds]


def _work(line: SimpleQueue[tuple[Task, Job]]) -> None:
    while True:
        _run(*line.get())


def _run(task: Task, job: Job) -> None:
    task.state = "running"
    try:
        job(task)
    except Exception as error:  # the next task still runs
        task.message = str(error) if isinstance(error, LurelensError) else f"{type(error).__name__}: {error}"
        task.state = "failed"
        warn(f"{task.kind}: {task.message}")
    else:
        task.state = "cancelled" if task.is_cancelling else "done"
