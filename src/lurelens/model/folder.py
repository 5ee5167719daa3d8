"""The model folder: `model.json`, the files that it lists, and a card."""

import hashlib
import importlib
import os
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import orjson

from lurelens.errors import LurelensError, ModelError
from lurelens.model.judgement import TextModel

FORMAT_VERSION = 2
BUNDLED = Path(__file__).parent / "bundled"
NAMED = {Path("ai2tale"): BUNDLED.with_name("ai2tale")}  # the other bundled models
SETTINGS_FILE = "model.json"
CARD_FILE = "README.md"

# Each runtime's module, which has `load(folder) -> TextModel`.
RUNTIMES = {
    "phrases": "lurelens.model.phrases.model",
    "selector": "lurelens.model.selector.model",
    "linear": "lurelens.model.fewshot.linear",
    "transformer": "lurelens.model.fewshot.transformer",
}


@dataclass(frozen=True)
class Settings:
    name: str
    method: str
    runtime: str
    classes: list[str] = field(default_factory=lambda: ["benign", "phishing"])
    options: dict[str, Any] = field(default_factory=dict)  # the runtime's own
    # Scores from which a mail gets each verdict.
    thresholds: dict[str, float] = field(default_factory=lambda: {"suspicious": 0.5, "phishing": 0.5})
    # Weights of the text's logit and of findings (see combiner.py); empty leaves text and floors.
    combiner: dict[str, Any] = field(default_factory=dict)
    version: str = ""  # a digest of the content, set on writing
    files: dict[str, str] = field(default_factory=dict)  # name to SHA-256, set on writing
    format: int = FORMAT_VERSION


@dataclass(frozen=True)
class Folder:
    path: Path
    settings: Settings

    @property
    def model_name(self) -> str:
        return f"{self.settings.name} {self.settings.version}"

    @property
    def has_transformer(self) -> bool:
        return any("tokenizer" in name for name in self.settings.files)

    def check_present(self, *names: str) -> None:
        for name in names:
            if not (self.path / name).is_file():
                raise damaged(self.path, f"{name} is missing")

    def read(self, name: str) -> bytes:
        """The content of one of the model's files, checked against its recorded digest."""
        if name not in self.settings.files or Path(name).name != name:
            raise damaged(self.path, f"{SETTINGS_FILE} does not list {name}")
        try:
            content = (self.path / name).read_bytes()
        except OSError as error:
            raise damaged(self.path, f"{name}: {error.strerror}") from error
        if hashlib.sha256(content).hexdigest() != self.settings.files[name]:
            raise damaged(self.path, f"{name} does not match its checksum")
        return content

    def load_text_model(self) -> TextModel:
        try:
            return importlib.import_module(RUNTIMES[self.settings.runtime]).load(self)
        except (KeyError, TypeError, ValueError) as error:
            raise damaged(self.path, f"bad setting in {SETTINGS_FILE}: {error}") from error


def is_named(path: Path) -> bool:
    """Whether the path stands for a bundled model. A folder of that name comes first."""
    return path in NAMED and not path.is_dir()


def open_folder(path: str | os.PathLike[str] | None = None) -> Folder:
    """Open a model folder; the bundled one by default, or another bundled one by its name."""
    path = BUNDLED if path is None else Path(path)
    path = NAMED[path] if is_named(path) else path
    try:
        fields = orjson.loads((path / SETTINGS_FILE).read_bytes())
        if fields["format"] > FORMAT_VERSION:
            raise ModelError(
                f"the model in {path} has format {fields['format']}, newer than this Lurelens reads "
                f"({FORMAT_VERSION}): upgrade Lurelens"
            )
        settings = Settings(**fields)
        _check_thresholds(settings.thresholds)
        if (version := _digest(fields)) != settings.version:
            name = "edited" if settings.name == BUNDLED.name else f"{settings.name} (edited)"
            settings = replace(settings, name=name, version=version)
    except OSError as error:
        raise ModelError(f"{path} is not a model folder: {SETTINGS_FILE}: {error.strerror}") from error
    except (KeyError, TypeError, ValueError) as error:
        raise damaged(path, f"{SETTINGS_FILE}: {error}") from error
    if settings.runtime not in RUNTIMES:
        raise ModelError(f"the model in {path} needs the unknown runtime {settings.runtime!r}: upgrade Lurelens")
    return Folder(path, settings)


def _check_thresholds(thresholds: dict[str, float]) -> None:
    for name, score in dict(thresholds).items():
        if name not in ("suspicious", "phishing", "text_only"):
            raise ValueError(f"{name!r} is not one of the thresholds")
        if type(score) not in (int, float) or not 0 <= score <= 1:
            raise ValueError(f"the threshold {name} is {score!r}, which is not a number from 0 to 1")
    if thresholds["suspicious"] > thresholds["phishing"]:
        raise ValueError("thresholds must rise from suspicious to phishing")


def _digest(fields: dict[str, Any]) -> str:
    return hashlib.sha256(orjson.dumps({**fields, "version": ""})).hexdigest()[:8]


def check_destination(out: Path) -> None:
    """Refuse, before any work is done, a destination where writing a model would destroy something."""
    if out.exists() and (not out.is_dir() or any(not entry.name.startswith(".") for entry in out.iterdir())):
        raise LurelensError(f"{out} already exists and is not empty: remove it or choose another --out")


def write_folder(out: Path, settings: Settings, files: dict[str, bytes], card: str) -> None:
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    settings = replace(settings, files=digests, format=FORMAT_VERSION)
    settings = replace(settings, version=_digest(asdict(settings)))
    out.mkdir(parents=True, exist_ok=True)
    for name, content in files.items():
        (out / name).write_bytes(content)
    (out / CARD_FILE).write_text(card, encoding="utf-8")
    # Last, so that an interrupted write never looks like a model.
    (out / SETTINGS_FILE).write_bytes(orjson.dumps(settings, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE))


def damaged(path: Path, cause: str) -> ModelError:
    return ModelError(f"the model in {path} is damaged: {cause}")
