"""Progress and warnings, on standard error."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sized
from typing import TypeVar

from lurelens.safe_text import printable

T = TypeVar("T")


def track(
    items: Iterable[T], description: str, total: int | None = None, steps: Callable[[T], tuple[int, int]] | None = None
) -> Iterator[T]:
    """Iterate with a progress bar, when someone is watching. `steps` gives an item's size and count."""
    if not sys.stderr.isatty():
        yield from items
        return
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    columns = (*Progress.get_default_columns(), TextColumn("{task.fields[count]:,}"))
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(description, total=len(items) if isinstance(items, Sized) else total, count=0)
        count = 0
        for item in items:
            yield item
            advance, counted = steps(item) if steps else (1, 1)
            count += counted
            bar.update(task, advance=advance, count=count)


def tell(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    tell(f"warning: {message}")
