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
_STEPPED = (*_WITH_RATIONALES, "warp", "finetune")
_NEURAL = (*_STEPPED, "head")
# What `--set` can change: the type with its bounds, and the methods that it matters to.
SETTINGS: dict[str, tuple[object, tuple[str, ...]]] = {
    "unlabelled": (Annotated[int, Field(ge=0, le=2000)], ("blend",)),
    "max_tokens": (Annotated[int, Field(ge=8, le=8192)], _NEURAL),
    "epochs": (Annotated[int, Field(ge=0, le=10_000)], _STEPPED),
    "learning_rate": (Annotated[float, Field(gt=0, le=1)], _STEPPED),
    "penalty": (Annotated[float, Field(gt=0, le=1000)], ("head",)),
    "perturbations": (Annotated[int, Field(ge=0, le=400)], ("duallm", "warp")),
    "alignment": (Annotated[float, Field(ge=0, le=1000)], ("duallm",)),
    "centred": (bool, ("duallm",)),
    "rationale_dropout": (Annotated[float, Field(ge=0, le=1)], ("duallm",)),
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
    unlabelled: int = 600  # the most undrawn mails that `blend` learns from, without their labels
    max_tokens: int = 128  # of mail in one passage
    epochs: int | None = None  # None is the method's own
    learning_rate: float | None = None  # None is the method's own
    penalty: float = 0.1  # on the squared weights of a head that is solved for
    perturbations: int = 10  # DualLM's t, and WARP's prompt length
    alignment: float = 0.5  # DualLM's λ
    centred: bool = True  # whether DualLM aligns standardised states; False is the paper's form
    rationale_dropout: float = 1.0  # the share of DualLM's steps that hide the rationale; 0 is the paper's form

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
