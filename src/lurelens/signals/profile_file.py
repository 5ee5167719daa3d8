"""A profile as a TOML file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

import orjson
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from lurelens.errors import LurelensError
from lurelens.mail.mime.addresses import split_address
from lurelens.mail.text.decoding import decode_text
from lurelens.mail.text.gateways import GATEWAYS
from lurelens.signals.profile import Profile
from lurelens.signals.sites import has_free_mailboxes

_DOMAIN = re.compile(r"[\w-]+(?:\.[\w-]+)+")


def _domain(entry: str) -> str:
    domain = entry.strip().lower().removeprefix("*.").removeprefix("@").rstrip(".").encode("idna").decode()
    if not _DOMAIN.fullmatch(domain):
        raise ValueError("it is not a domain, such as corp.example")
    return domain


def _one_partys_domain(entry: str) -> str:
    domain = _domain(entry)
    if has_free_mailboxes(domain):
        raise ValueError("anyone can have a mailbox there: name whole addresses, under people, correspondents or allow")
    return domain


def _address(entry: str) -> str:
    mailbox, _, host = (split_address(entry).text if "@" in entry.strip()[1:] else "").rpartition("@")
    return f"{mailbox}@{_domain(host)}" if mailbox else ""


def _person(entry: str) -> str:
    if not (split_address(entry).name and _address(entry)):
        raise ValueError("write a name and an address, such as Ada Lind <ada@corp.example>")
    return entry


def _gateway(entry: str) -> str:
    name = re.sub(r"[\s_-]", "", entry.lower())
    if name not in GATEWAYS:
        raise ValueError(f"the gateways are {', '.join(GATEWAYS)}")
    return name


_Domain = Annotated[str, AfterValidator(_one_partys_domain)]
_Sender = Annotated[str, AfterValidator(lambda entry: _address(entry) or _one_partys_domain(entry))]
_Text = Annotated[str, Field(min_length=2)]


class _File(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, str_strip_whitespace=True)

    domains: list[_Domain] = []
    people: list[Annotated[str, AfterValidator(_person)]] = []
    partners: list[_Domain] = []
    correspondents: list[_Sender] = []
    allow: list[_Sender] = []
    block: list[Annotated[str, AfterValidator(lambda entry: _address(entry) or _domain(entry))]] = []
    brands: list[_Text] = []
    banners: list[_Text] = []
    trust_auth: list[Annotated[_Text, AfterValidator(str.lower)]] = []
    gateways: list[Annotated[str, AfterValidator(_gateway)]] = []
    thresholds: dict[Literal["suspicious", "phishing"], Annotated[float, Field(gt=0, lt=1)]] = {}


def read_profile(path: str | os.PathLike[str]) -> Profile:
    try:
        fields = _File.model_validate(tomllib.loads(decode_text(Path(path).read_bytes(), "utf-8"))).model_dump()
    except OSError as error:
        raise LurelensError(f"the profile {path} cannot be read: {error.strerror}") from error
    except tomllib.TOMLDecodeError as error:
        raise LurelensError(f"the profile {path} is not TOML: {error}") from error
    except ValidationError as error:
        fault = error.errors()[0]
        key = fault["loc"][0]
        if fault["type"] == "extra_forbidden":
            cause = f"{key} is not one of its keys, which are {', '.join(_File.model_fields)}"
        else:
            cause = f"{fault['input']!r} under {key}: {fault['msg'].removeprefix('Value error, ')}"
        raise LurelensError(f"the profile {path} has a fault: {cause}") from None
    thresholds = fields.pop("thresholds")
    return Profile(thresholds=thresholds, **{key: frozenset(entries) for key, entries in fields.items()})


def is_valid(key: str, entry: str) -> bool:
    try:
        _File.model_validate({key: [entry]})
    except ValidationError:
        return False
    return True


def to_toml(profile: Profile) -> str:
    """The lists that are not empty, an entry a line. A JSON string is a TOML string too."""
    lists = {key: sorted(getattr(profile, key)) for key in _File.model_fields if key != "thresholds"}
    return "\n".join(
        f"{key} = [\n" + "".join(f"  {orjson.dumps(entry).decode()},\n" for entry in entries) + "]\n"
        for key, entries in lists.items()
        if entries
    )
