"""Errors whose message names a cause that the user can mend."""

from collections.abc import Iterator
from contextlib import contextmanager


class LurelensError(Exception):
    """The base of every error that Lurelens raises on purpose."""


class UnreadableError(LurelensError):
    """One message or file cannot be judged; a batch goes on without it."""


class LockedError(UnreadableError):
    """A file needs a password."""


class ModelError(LurelensError):
    """A model folder is missing, damaged or too new."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that gives the install command."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise LurelensError(
            f"this needs the '{extra}' extra ({error.name} is missing): "
            f'in the Lurelens checkout, run pip install ".[{extra}]"'
        ) from error
