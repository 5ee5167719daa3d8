"""Bounds on one message, set above what real mail has. docs/reading.md states them."""

from lurelens.errors import UnreadableError

MESSAGE_BYTES = 100_000_000
MESSAGE_LINES = 3_000_000
HEADER_CHARACTERS = 1_000_000  # one header that is read, such as Subject
CONTENT_HEADER_CHARACTERS = 10_000
PARTS = 2_000
LINES_TIMES_NESTING = 10_000_000  # the parser tests each line against each open boundary
NESTING = 40  # multiparts and attached messages inside one another
TEXT_CHARACTERS = 5_000_000
TRANSFORMER_CHARACTERS = 100_000  # a transformer reads about a thousand times slower
TEXT_LINES = 200_000
SENTENCES = 200_000
LINKS = 50_000
HTML_TAGS = 300_000
HTML_ATTRIBUTES = 5_000  # of one tag
STYLE_SECONDS = 3
HTML_WORK = 200_000_000  # tags times (unclosed tags or style rules): both cost the parser a pass each


class Budget:
    """What one message has used up, its attached messages included."""

    def __init__(self) -> None:
        self.parts = 0
        self.seconds = 0.0  # spent on reading files
        self.attached_characters = 0


def enforce(amount: int, limit: int, what: str) -> None:
    if amount > limit:
        raise UnreadableError(f"over the limit of {limit:,} {what}")
