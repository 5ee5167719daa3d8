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
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # or it starts a thread, and a scan forks its workers
    total = len(items) if isinstance(items, Sized) else total
    layout = "{desc} {percentage:3.0f}% {bar:40} {remaining} left{postfix}" if total else "{desc}{postfix}"
    with tqdm(desc=description, total=total, bar_format=layout, leave=False, miniters=1) as bar:
        count = 0
        for item in items:
            yield item
            advance, counted = steps(item) if steps else (1, 1)
            count += counted
            bar.set_postfix_str(f"{count:,}", refresh=False)
            bar.update(min(advance, total - bar.n) if total else advance)  # a packed file holds more than its size


def tell(message: str) -> None:
    over_the_bar = "\r\x1b[K" if "tqdm" in sys.modules and sys.stderr.isatty() else ""
    print(over_the_bar + printable(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    tell(f"warning: {message}")
