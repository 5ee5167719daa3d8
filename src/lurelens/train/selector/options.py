"""What can be set when training a sentence selector. Importable without PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lurelens.errors import LurelensError
from lurelens.train.settings import check_settings


@dataclass(frozen=True)
class Options:
    method: str = "ai2tale"
    encoder: str = "e1d"  # or the name or folder of a Hugging Face encoder
    seed: NonNegativeInt = 0
    epochs: NonNegativeInt = 0  # 0: enough for the size of the data
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-3
    form: Literal["normalised", "printed"] = "normalised"  # "printed" is Eq. 8 and 9 to the letter
    bottleneck: NonNegativeFloat = 0.001  # λ; at 0.01 the selector often shuts every sentence off
    sigma: PositiveFloat = 0.3
    temperature: PositiveFloat = 0.5
    random_mask: bool = True
    lure_prior: bool = False  # steer the selector to early, full, persuasive sentences
    word_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.15
    sentences: PositiveInt = 100  # per mail, in training only

    def __post_init__(self) -> None:
        if self.lure_prior and self.method != "ai2tale":
            raise LurelensError("lure_prior is a setting of the ai2tale method")

    def with_settings(self, settings: Mapping[str, object]) -> "Options":
        types = {field.name: field.type for field in fields(self) if field.name != "method"}
        return replace(self, **check_settings(settings, types, self.method))
