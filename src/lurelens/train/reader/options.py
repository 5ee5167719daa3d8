"""What can be set when training the second reader. Importable without PyTorch."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from pydantic import PositiveInt

from lurelens.train.settings import check_settings

_SETTINGS = dict.fromkeys(("layers", "heads", "neurons", "draws"), PositiveInt)


@dataclass(frozen=True)
class ReaderOptions:
    encoder: str
    seed: int = 0
    layers: int = 3  # the encoder's first ones
    heads: int = 6  # kept in each layer, as are the neurons
    neurons: int = 512
    draws: int = 120_000  # mails that the final network reads; each fold's reads its share

    def with_settings(self, settings: Mapping[str, object]) -> "ReaderOptions":
        return replace(self, **check_settings(settings, _SETTINGS, "phrases"))
