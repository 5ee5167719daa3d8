"""Says whether an email is phishing, and points at the sentence that gives it away."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lurelens.errors import LurelensError
    from lurelens.judge.verdict import Reason
    from lurelens.mail.envelope import Envelope
    from lurelens.mail.message import Attachment
    from lurelens.report import Ask, Evidence, Report, Reporter
    from lurelens.scanner import Scanner
    from lurelens.signals.codes import Finding
    from lurelens.signals.exit import Exit

__version__ = "0.2.0"
__all__ = [
    "Ask",
    "Attachment",
    "Envelope",
    "Evidence",
    "Exit",
    "Finding",
    "LurelensError",
    "Reason",
    "Report",
    "Reporter",
    "Scanner",
    "__version__",
]

# Imported on first use: `lurelens --help` and the processes that read attachments need none of them.
_HOMES = {
    **dict.fromkeys(("Ask", "Evidence", "Report", "Reporter"), "report"),
    "Attachment": "mail.message",
    "Envelope": "mail.envelope",
    "Exit": "signals.exit",
    "Finding": "signals.codes",
    "LurelensError": "errors",
    "Reason": "judge.verdict",
    "Scanner": "scanner",
}


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"lurelens.{_HOMES[name]}"), name)
    if name == "train":
        return importlib.import_module("lurelens.train")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
