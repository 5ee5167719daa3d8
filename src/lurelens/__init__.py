"""Says whether an email is phishing, and points at the sentence that gives it away."""

from typing import TYPE_CHECKING, Any

from lurelens.errors import LurelensError
from lurelens.mail.message import Attachment
from lurelens.report import Evidence, Finding, Report

if TYPE_CHECKING:
    from lurelens.scanner import Scanner

__version__ = "0.1.0"
__all__ = ["Attachment", "Evidence", "Finding", "LurelensError", "Report", "Scanner", "__version__"]


def __getattr__(name: str) -> Any:
    if name == "Scanner":  # lazily, so that `lurelens --help` does not load the inference engine
        from lurelens.scanner import Scanner

        return Scanner
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
