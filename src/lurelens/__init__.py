"""Says whether an email is phishing, and points at the sentence that gives it away."""

import importlib
from typing import TYPE_CHECKING, Any

from lurelens.errors import LurelensError
from lurelens.judge.verdict import Reason
from lurelens.mail.envelope import Envelope
from lurelens.mail.message import Attachment
from lurelens.report import Ask, Evidence, Report, Reporter
from lurelens.signals.codes import Finding
from lurelens.signals.exit import Exit

if TYPE_CHECKING:
    from lurelens.scanner import Scanner

__version__ = "0.1.0"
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


def __getattr__(name: str) -> Any:
    if name == "Scanner":  # lazily, so that `lurelens --help` does not load the inference engine
        from lurelens.scanner import Scanner

        return Scanner
    if name == "train":
        return importlib.import_module("lurelens.train")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
