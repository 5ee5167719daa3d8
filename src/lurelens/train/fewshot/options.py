"""What the user can choose in a few-shot run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from lurelens.data.examples import Example
from lurelens.errors import LurelensError
from lurelens.train.fewshot import BEST_METHOD, METHODS

_WITH_RATIONALES = ("duallm", "distill")
_NEURAL = (*_WITH_RATIONALES, "warp", "finetune", "head")
# What `--set` can change: the type, the lowest and highest value, and the methods that it matters to.
SETTINGS: dict[str, tuple[type, float, float, tuple[str, ...]]] = {
    "max_tokens": (int, 8, 8192, _NEURAL),
    "epochs": (int, 0, 10_000, (*_WITH_RATIONALES, "warp", "finetune")),
    "perturbations": (int, 0, 400, ("duallm", "warp")),
    "alignment": (float, 0, 1000, ("duallm",)),
    "rationale_dropout": (float, 0, 0.99, ("duallm",)),
    "rationale_tokens": (int, 1, 100_000, _WITH_RATIONALES),
    "rationale_timeout": (float, 0.01, 86_400, _WITH_RATIONALES),
}


@dataclass(frozen=True)
class RationaleSource:
    """With no model, rationales come from the examples' `rationale` column."""

    model: str | None = None  # a Hugging Face name or folder, or with `url` the name that the endpoint knows
    url: str | None = None  # of an OpenAI-compatible API, such as http://localhost:11434/v1
    cache: Path | None = None  # None is the user's cache folder
    timeout: float = 120.0  # seconds for one answer
    max_tokens: int = 128


@dataclass(frozen=True)
class FewShotOptions:
    method: str | None = None  # None is the best recipe
    shots: int | None = None  # mails drawn from each class; None is all
    seed: int = 0
    encoder: str | None = None  # a Hugging Face name or folder; None is the method's own
    harmful: Sequence[str] = ()
    validation: Sequence[Example] = ()
    rationales: RationaleSource | None = field(default_factory=RationaleSource)  # None trains without any
    max_tokens: int = 128  # of mail in one window
    epochs: int | None = None  # None is the method's own
    perturbations: int = 10  # DualLM's t, and WARP's prompt length
    alignment: float = 0.5  # DualLM's λ
    rationale_dropout: float = 0.5  # the share of DualLM's steps that hide the rationale; 0 is the paper's form

    def __post_init__(self) -> None:
        if self.method not in (None, *METHODS):
            raise LurelensError(f"unknown few-shot method {self.method!r}: choose from {', '.join(METHODS)}")
        if self.shots is not None and self.shots < 1:
            raise LurelensError("shots must be at least 1")
        if self.encoder == "e1d":
            raise LurelensError("few-shot methods need a pretrained encoder, which e1d is not: leave --encoder out")
        if self.rationales not in (None, RationaleSource()) and self.method not in _WITH_RATIONALES:
            raise LurelensError(f"only --method {' and '.join(_WITH_RATIONALES)} use rationales")

    def with_settings(self, settings: Sequence[str]) -> "FewShotOptions":
        """Apply NAME=VALUE strings."""
        method = self.method or BEST_METHOD
        known = [name for name, (*_, methods) in SETTINGS.items() if method in methods]
        changes = {}
        for setting in settings:
            name, _, text = setting.partition("=")
            name = name.replace("-", "_")
            if name not in known:
                raise LurelensError(
                    f"cannot set {setting!r}: the settings of {method} are {', '.join(known) or 'none'}"
                )
            kind, lowest, highest, _methods = SETTINGS[name]
            try:
                changes[name] = kind(text)
                if not lowest <= changes[name] <= highest:
                    raise ValueError(text)
            except ValueError:
                raise LurelensError(
                    f"cannot set {setting!r}: give {kind.__name__} from {lowest} to {highest}"
                ) from None
        source = self.rationales or RationaleSource()
        source = replace(
            source,
            max_tokens=changes.pop("rationale_tokens", source.max_tokens),
            timeout=changes.pop("rationale_timeout", source.timeout),
        )
        return replace(self, rationales=self.rationales and source, **changes)
