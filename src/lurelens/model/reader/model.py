"""Runs the second reader."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from lurelens.model.folder import Folder, damaged
from lurelens.model.reader.inputs import SENTENCES, pack, tokenise
from lurelens.model.reader.pieces import Pieces

if TYPE_CHECKING:
    from lurelens.model.onnx import Session

GRAPH_FILE = "reader.onnx"
PIECES_FILE = "reader-pieces.model"
SURE = 0.5  # the chance from which an ask or a category is named
NO_ASK = "none"
FEW_TOKENS = 24  # a shorter text seldom proves harm, and was rare in training


class Reading(NamedTuple):
    logit: float
    lures: dict[int, float]  # the log-chance of each sentence that was read, by its place
    ask: str | None
    category: str | None


class Reader:
    """Loads on its first mail, since most scans of one mail never need it."""

    def __init__(self, read_file: Callable[[str], bytes], labels: dict[str, list[str]]) -> None:
        self._read_file = read_file
        self._asks, self._categories = labels["asks"], labels["categories"]

    @cached_property
    def _parts(self) -> tuple["Session", Pieces]:
        from lurelens.model.onnx import open_session

        return open_session(self._read_file(GRAPH_FILE)), Pieces(self._read_file(PIECES_FILE))

    def read(self, sentences: Sequence[str], focus: range | None = None) -> Reading:
        """One mail at a time: in 8 bits, a result would depend on the rest of a batch."""
        session, pieces = self._parts
        places = _places_to_read(sentences, focus)
        rows = tokenise(pieces, (sentences[place] for place in places))
        harm, lure, ask, category = (answer[0] for answer in session.run(None, pack([rows])))
        named_ask = _likeliest(self._asks, ask)
        return Reading(
            logit=float(harm) * (min(1, sum(map(len, rows)) / FEW_TOKENS) if harm > 0 else 1),
            lures=dict(zip(places, log_softmax(lure).tolist(), strict=False)),
            ask=None if named_ask == NO_ASK else named_ask,
            category=_likeliest(self._categories, category),
        )


def load_reader(folder: Folder) -> Reader:
    folder.check_present(GRAPH_FILE, PIECES_FILE)
    try:
        return Reader(folder.read, folder.settings.options["reader"])
    except (KeyError, TypeError) as error:
        raise damaged(folder.path, f"the second reader's {error} setting is missing") from error


def _places_to_read(sentences: Sequence[str], focus: range | None) -> list[int]:
    """The subject, then the distinct sentences in `focus`, so that filler can neither bury nor dilute a lure."""
    places = {sentences[0]: 0}
    for place in focus or range(len(sentences)):
        places.setdefault(sentences[place], place)
        if len(places) == SENTENCES:
            break
    return list(places.values())


def log_softmax(logits: np.ndarray) -> np.ndarray:
    return logits - np.logaddexp.reduce(logits)


def _likeliest(names: list[str], logits: np.ndarray) -> str | None:
    return names[int(logits.argmax())] if log_softmax(logits).max() >= np.log(SURE) else None
