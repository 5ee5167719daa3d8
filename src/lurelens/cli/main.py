"""The `lurelens` command."""

import importlib
import os
import sys

import typer

import lurelens
from lurelens.errors import LurelensError
from lurelens.progress import tell

# Each is the function of that name in the module of that name.
COMMANDS = ("scan", "campaigns", "profile", "train", "adapt", "evaluate", "watch", "filter", "serve")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"lurelens {lurelens.__version__}")
        raise typer.Exit


def _options(
    version: bool = typer.Option(False, "--version", callback=_show_version, help="Show the version."),
) -> None:
    """Say whether an email is phishing, and point at the sentence that gives it away."""


def main() -> None:
    # Scanning uses cores through processes; idle BLAS threads would only slow its start.
    if sys.argv[1:2] in (["scan"], ["campaigns"], ["filter"], ["serve"]):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Tracebacks stay plain: the fancy ones print local variables, and so mail.
    app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
    app.callback()(_options)
    for name in [name for name in COMMANDS if [name] == sys.argv[1:2]] or COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"lurelens.cli.{name}"), name))
    try:
        app(prog_name="lurelens")
    except (LurelensError, OSError) as error:
        tell(f"lurelens: {error}")
        sys.exit(2)
    except Exception:  # exit code 1 means phishing, so a crash must not use it
        sys.excepthook(*sys.exc_info())
        sys.exit(2)
