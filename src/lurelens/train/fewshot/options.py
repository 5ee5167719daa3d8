"""What the user can choose in a few-shot run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from lurelens.data.examples import Example
from lurelens.errors import LurelensError
from lurelens.train.methods import FEW_SHOT_DEFAULT
from lurelens.train.settings import check_settings

_WITH_RATIONALES = ("duallm", "distill")
_NEURAL = (*_WITH_RATIONALES, "warp", "finetune", "head")
# What `--set` can change: the type with its bounds, and the methods that it matters to.
SETTINGS: dict[str, tuple[object, tuple[str, ...]]] = {
    "max_tokens": (Annotated[int, Field(ge=8, le=8192)], _NEURAL),
    "epochs": (Annotated[int, Field(ge=0, le=10_000)], (*_WITH_RATIONALES, "warp", "finetune")),
    "perturbations": (Annotated[int, Field(ge=0, le=400)], ("duallm", "warp")),
    "alignment": (Annotated[float, Field(ge=0, le=1000)], ("duallm",)),
    "rationale_dropout": (Annotated[float, Field(ge=0, le=0.99)], ("duallm",)),
    "rationale_tokens": (Annotated[int, Field(ge=1, le=100_000)], _WITH_RATIONALES),
    "rationale_timeout": (Annotated[float, Field(ge=0.01, le=86_400)], _WITH_RATIONALES),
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
    method: str = FEW_SHOT_DEFAULT
    shots: int | None = None  # mails drawn from each class; None is all
    seed: int = 0
    encoder: str | None = None  # a Hugging Face name or folder; None is the method's own
    harmful: Sequence[str] = ()
    validation: Sequence[Example] = ()
    rationales: RationaleSource | None = field(default_factory=RationaleSource)  # None trains without any
    max_tokens: int = 128  # of mail in one passage
    epochs: int | None = None  # None is the method's own
    perturbations: int = 10  # DualLM's t, and WARP's prompt length
    alignment: float = 0.5  # DualLM's λ
    rationale_dropout: float = 0.5  # the share of DualLM's steps that hide the rationale; 0 is the paper's form

    def __post_init__(self) -> None:
        if self.shots is not None and self.shots < 1:
            raise LurelensError("shots must be at least 1")
        if self.encoder == "e1d":
            raise LurelensError("few-shot methods need a pretrained encoder, which e1d is not: leave --encoder out")
        if self.rationales not in (None, RationaleSource()) and self.method not in _WITH_RATIONALES:
            raise LurelensError(f"only --method {' and '.join(_WITH_RATIONALES)} use rationales")

    def with_settings(self, settings: Mapping[str, object]) -> "FewShotOptions":
        types = {name: kind for name, (kind, methods) in SETTINGS.items() if self.method in methods}
        changes = check_settings(settings, types, self.method)
        source = self.rationales or RationaleSource()
        source = replace(
            source,
            max_tokens=changes.pop("rationale_tokens", source.max_tokens),
            timeout=changes.pop("rationale_timeout", source.timeout),
        )
        return replace(self, rationales=self.rationales and source, **changes)
