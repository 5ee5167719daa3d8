"""Training settings, as given by `--set NAME=VALUE` or by `train(settings=...)`."""

from collections.abc import Mapping
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from lurelens.errors import LurelensError


def check_settings(settings: Mapping[str, object], types: Mapping[str, Any], method: str) -> dict[str, Any]:
    """Each value as the type, and within the bounds, that `types` gives for its name."""
    checked = {}
    for given, value in settings.items():
        name = given.replace("-", "_")
        if name not in types:
            raise LurelensError(f"cannot set {given}: the settings of {method} are {', '.join(types) or 'none'}")
        try:
            checked[name] = TypeAdapter(types[name], config=ConfigDict(allow_inf_nan=False)).validate_python(value)
        except ValidationError as error:
            raise LurelensError(f"cannot set {given} to {value!r}: {error.errors()[0]['msg']}") from None
    return checked
