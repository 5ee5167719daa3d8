"""What was left out of a message, and why."""

from enum import StrEnum, auto
from typing import NamedTuple

from lurelens.errors import LockedError, LurelensError, UnreadableError


class Cause(StrEnum):
    """Why something was not read."""

    ENCRYPTED = auto()  # the mail itself, by S/MIME or PGP
    LOCKED = auto()  # with a password
    DAMAGED = auto()  # or past a limit: a sender can arrange either
    UNKNOWN_KIND = auto()
    MISSING_EXTRA = auto()
    PICTURE = auto()  # it may show words
    PASSED_OVER = auto()  # data, sound, an empty file, or the rest of a file that was read


class Unread(NamedTuple):
    what: str
    cause: Cause
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.what} ({self.detail})" if self.detail else self.what

    @classmethod
    def by_error(cls, what: str, error: LurelensError) -> "Unread":
        if not isinstance(error, UnreadableError):
            return cls(what, Cause.MISSING_EXTRA, str(error))
        return cls(what, Cause.LOCKED if isinstance(error, LockedError) else Cause.DAMAGED, str(error))
