"""An array that holds several things end to end, such as the words of many sentences or the sentences of many mails."""

from collections.abc import Iterator

import numpy as np


class Segments:
    """Where each thing lies along the array's last axis. None is empty."""

    def __init__(self, starts: np.ndarray, total: int) -> None:
        self.starts = starts
        self.total = total
        self.ends = np.concatenate((starts[1:], [total]))
        self.sizes = self.ends - starts

    def grouped(self, groups: "Segments") -> "Segments":
        """From the words of each sentence and the sentences of each mail, the words of each mail."""
        return Segments(self.starts[groups.starts], self.total)

    def slices(self) -> Iterator[slice]:
        return map(slice, self.starts.tolist(), self.ends.tolist())

    def sums(self, values: np.ndarray) -> np.ndarray:
        return np.add.reduceat(values, self.starts, -1)

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Each segment's value, at each of its places."""
        return values.repeat(self.sizes, -1)

    def places(self) -> np.ndarray:
        """Counted from the start of each segment."""
        return np.arange(self.total) - self.spread(self.starts)

    def softmax(self, scores: np.ndarray) -> np.ndarray:
        shares = np.exp(scores - self.spread(np.maximum.reduceat(scores, self.starts)))
        return shares / self.spread(self.sums(shares))
