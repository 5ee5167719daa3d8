"""What can be set when training a sentence selector. Importable without PyTorch."""

from dataclasses import asdict, dataclass, replace
from typing import Any

from lurelens.errors import LurelensError

PAPER_METHODS = ("ai2tale", "l2x", "invase", "icvh", "vibi", "aim")


@dataclass(frozen=True)
class Options:
    method: str = "ai2tale"
    encoder: str = "e1d"  # or the name or folder of a Hugging Face encoder
    seed: int = 0
    epochs: int = 0  # 0: enough for the size of the data
    batch_size: int = 64
    learning_rate: float = 2e-3
    form: str = "normalised"  # or "printed": Eq. 8 and 9 to the letter
    bottleneck: float = 0.001  # λ; at 0.01 the selector often shuts every sentence off on a few thousand mails
    sigma: float = 0.3
    temperature: float = 0.5
    random_mask: bool = True
    lure_prior: bool = False  # steer the selector to early, full, persuasive sentences
    word_dropout: float = 0.15
    sentences: int = 100  # per mail, in training only

    def __post_init__(self) -> None:
        if self.method not in PAPER_METHODS:
            raise LurelensError(f"unknown method {self.method!r}: choose from {', '.join(PAPER_METHODS)}")
        if self.lure_prior and self.method != "ai2tale":
            raise LurelensError("lure_prior is a setting of the ai2tale method")
        if self.form not in ("normalised", "printed"):
            raise LurelensError(f"form is 'normalised' or 'printed', not {self.form!r}")
        if min(self.batch_size, self.learning_rate, self.sigma, self.temperature, self.sentences) <= 0:
            raise LurelensError("batch_size, learning_rate, sigma, temperature and sentences must be above 0")
        if min(self.epochs, self.bottleneck, self.seed) < 0 or not 0 <= self.word_dropout < 1:
            raise LurelensError("epochs, bottleneck and seed must not be negative, and word_dropout is below 1")

    def with_settings(self, settings: list[str]) -> "Options":
        """Apply NAME=VALUE strings."""
        types = {name: type(value) for name, value in asdict(self).items()}
        changes: dict[str, Any] = {}
        for setting in settings:
            name, _, value = setting.partition("=")
            name = name.replace("-", "_")
            try:
                changes[name] = (
                    {"true": True, "false": False}[value.lower()] if types[name] is bool else types[name](value)
                )
            except (KeyError, ValueError):
                raise LurelensError(
                    f"cannot set {setting!r}: give NAME=VALUE, with one of {', '.join(types)}"
                ) from None
        return replace(self, **changes)
