"""The `lurelens` command."""

import gc
import importlib
import os
import sys

import click

import lurelens
from lurelens.errors import LurelensError
from lurelens.progress import tell

# Each is the function of that name in the module of that name.
COMMANDS = ("scan", "campaigns", "profile", "train", "adapt", "evaluate", "watch", "filter", "serve")
OBJECTS_BETWEEN_COLLECTIONS = 100_000  # more than a start makes; a scan leaves few cycles to collect


class _LazyGroup(click.Group):
    """Imports only the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(importlib.import_module(f"lurelens.cli.{name}"), name) if name in COMMANDS else None


@click.group(cls=_LazyGroup, context_settings={"show_default": True, "max_content_width": 120})
@click.version_option(lurelens.__version__, message="%(prog)s %(version)s")
def _commands() -> None:
    """Say whether an email is phishing, and point at the sentence that gives it away."""


def main() -> None:
    command = "".join(sys.argv[1:2])
    if command in ("scan", "campaigns", "filter", "serve"):
        # Scanning uses cores through processes; idle BLAS threads would only slow its start.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if command in ("scan", "campaigns", "filter"):
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    code = _run()
    gc.freeze()  # or Python searches everything for garbage as it exits
    sys.exit(code)


def _run() -> int:
    """The exit code. 1 means phishing, so no failure may use it."""
    try:
        return _commands.main(prog_name="lurelens", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
    except (LurelensError, OSError) as error:
        tell(f"lurelens: {error}")
    except Exception as error:
        if isinstance(error.__cause__, KeyboardInterrupt):  # as Click passes Ctrl-C on
            return 130
        sys.excepthook(*sys.exc_info())
    return 2
