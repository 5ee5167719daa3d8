"""Bounds on one message, set above what real mail has. docs/reading.md states them."""

import time
from functools import cached_property

from lurelens.errors import UnreadableError

MESSAGE_BYTES = 100_000_000
MESSAGE_LINES = 3_000_000
HEADER_LINES = 100_000
HEADER_BYTES = 5_000_000
HEADER_CHARACTERS = 1_000_000  # one header that is read, such as Subject
CONTENT_HEADER_CHARACTERS = 10_000
PARTS = 2_000
BOUNDARY_LINES = 100_000
BYTES_TIMES_NESTING = 1_000_000_000  # each multipart searches all that it holds for its boundary
NESTING = 40  # multiparts and attached messages inside one another
BASE64_PADDING = 500_000  # in one part
BODY_BYTES = 30_000_000  # of plain text and HTML
TEXT_CHARACTERS = 5_000_000
ALL_CHARACTERS = 12_000_000  # of the text and all views, each of which repeats the subject
LIGATURE_LETTERS = 500_000  # added by spelling them out; one may stand for 18
TRANSFORMER_CHARACTERS = 100_000  # a transformer reads about a thousand times slower
TEXT_LINES = 200_000
SENTENCES = 200_000
VIEWS = 40
ALL_VIEWS = 500  # with those of attached messages; each may cost a second reading
LINKS = 50_000
LINK_CHARACTERS = 20_000_000
HOST_CHARACTERS = 1_000_000  # of the different hosts of each view
HTML_TAGS = 300_000
HTML_ELEMENTS = 600_000  # once for each mail program whose showing of them is worked out
HTML_ATTRIBUTES = 5_000  # of one tag
HTML_SECONDS = 5  # of CPU
STYLE_CHARACTERS = 200_000  # of one, without its URLs; odd colours and escapes are slow to parse
HTML_WORK = 200_000_000  # tags times (unclosed tags or style rules): both cost the parser a pass each


class Budget:
    """What one message has used up, its attached messages included."""

    def __init__(self) -> None:
        self.seconds = 0.0  # spent on reading files
        self.attached_characters = 0
        self._spent: dict[str, int] = {}
        self._started = time.monotonic()
        self._cpu_started = 0.0

    @cached_property
    def for_picture_words(self) -> "Budget":
        """These are read later, if at all, and have time of their own."""
        return Budget()

    def check_time(self) -> None:
        """Asking for CPU time is a system call, so the count starts only when a message proves slow."""
        if time.monotonic() - self._started > 0.1:
            self._cpu_started = self._cpu_started or time.thread_time()
            enforce(time.thread_time() - self._cpu_started, HTML_SECONDS, "seconds to work out what HTML shows")

    def spend(self, what: str, amount: int, limit: int) -> None:
        self._spent[what] = total = self._spent.get(what, 0) + amount
        if total > limit:
            enforce(total, limit, what)


def enforce(amount: float, limit: int, what: str) -> None:
    if amount > limit:
        raise UnreadableError(f"over the limit of {limit:,} {what}")
