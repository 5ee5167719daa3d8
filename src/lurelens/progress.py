"""Progress and warnings, on standard error."""

import sys
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

from lurelens.safe_text import printable

T = TypeVar("T")


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Iterate with a progress bar, when someone is watching."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=len(items) if isinstance(items, Sized) else total)
        for item in items:
            yield item
            bar.advance(task)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    tell(f"warning: {message}")
