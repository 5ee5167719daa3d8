"""What can be set when training a sentence selector. Importable without PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from lurelens.errors import LurelensError
from lurelens.train.settings import check_settings

# Where a method's or a form's defaults are not those of `Options`. A baseline's are its own paper's.
METHOD_DEFAULTS: dict[str, dict[str, Any]] = {
    "l2x": {"form": "normalised"},
    "invase": {"form": "normalised", "bottleneck": 0.1},
    "icvh": {"form": "normalised"},
    "vibi": {"form": "normalised", "bottleneck": 0.1, "temperature": 0.7},
    "aim": {"form": "normalised", "bottleneck": 0.001, "temperature": 0.2},
}
FORM_DEFAULTS: dict[str, dict[str, Any]] = {
    "printed": {"learning_rate": 1e-3, "batch_size": 128, "epochs": 10, "word_dropout": 0.0},
    "guided": {"coverage": 5.0, "rest": 1.0, "balanced": True, "sentences": 40},
}
_ONLY_FOR_AI2TALE = ("lure_prior", "coverage", "rest")


@dataclass(frozen=True)
class Options:
    method: str = "ai2tale"
    encoder: str = "e1d"  # or the name or folder of a Hugging Face encoder
    seed: NonNegativeInt = 0
    form: Literal["noisy", "normalised", "printed", "guided"] = "noisy"
    epochs: NonNegativeInt = 0  # 0: enough for the size of the data
    batch_size: PositiveInt = 64
    learning_rate: PositiveFloat = 2e-3
    encoder_rate: PositiveFloat = 0.025  # a Hugging Face encoder's share of the learning rate
    word_vectors: str = ""  # the name or folder of an encoder that gives E1D frozen ones
    selected: PositiveInt = 1  # k: the sentences that the classifier reads
    bottleneck: NonNegativeFloat = 0.001  # the weight of the method's penalty: λ or β
    sigma: PositiveFloat = 0.3
    temperature: PositiveFloat = 0.5
    random_mask: bool = True
    coverage: NonNegativeFloat = 0.0  # the reward for a sentence that shares its words with the mail
    rest: NonNegativeFloat = 0.0  # the weight of the loss under which unselected sentences are honest
    splice: Annotated[float, Field(ge=0, le=1)] = 0.0  # the share of mails that get an honest mail appended
    lure_prior: bool = False  # steer the selector to early, full, persuasive sentences
    balanced: bool = False  # draw mails so that no source or language stands for a label
    written: bool = False  # learn from the project's own mail too
    folds: NonNegativeInt = 0  # fit the judge on the held-out scores of so many more models
    word_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.15
    sentences: PositiveInt = 100  # per mail, in training only

    def __post_init__(self) -> None:
        if self.method != "ai2tale":
            if self.form in ("noisy", "guided"):
                raise LurelensError(f"the form {self.form} is of the ai2tale method")
            if name := next((name for name in _ONLY_FOR_AI2TALE if getattr(self, name)), None):
                raise LurelensError(f"{name} is a setting of the ai2tale method")
        if self.word_vectors and not self.is_e1d:
            raise LurelensError("word_vectors is a setting of the encoder e1d")
        if self.folds == 1:
            raise LurelensError("folds must be 0, or at least 2")

    @property
    def is_e1d(self) -> bool:
        return self.encoder.lower() == "e1d"


def choose_options(method: str, settings: Mapping[str, object], **others: Any) -> Options:
    """The settings over their form's defaults, and those over the method's."""
    types = {field.name: field.type for field in fields(Options) if field.name != "method"}
    given = others | check_settings(settings, types, method)
    defaults = METHOD_DEFAULTS.get(method, {}) | FORM_DEFAULTS.get(given.get("form", ""), {})
    options = Options(method, **defaults | given)
    # Pretrained vectors start long, and Eq. 7 would shut every sentence off before they could shrink.
    is_pretrained = options.word_vectors or not options.is_e1d
    return replace(options, form="normalised") if is_pretrained and "form" not in given else options
