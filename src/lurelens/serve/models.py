"""The model in use, and those that were adapted on the page, which live beside the review database."""

import hashlib
import re
import shutil
import sys
from collections.abc import Sequence
from importlib.util import find_spec
from typing import NamedTuple

import lurelens
from lurelens import triage
from lurelens.data.examples import Example
from lurelens.errors import ModelError
from lurelens.mail.files.child import READERS
from lurelens.model.folder import SETTINGS_FILE, open_folder
from lurelens.progress import warn
from lurelens.report import Report
from lurelens.serve.database import Database
from lurelens.serve.lanes import MOST_SLOW
from lurelens.serve.metrics import Metrics
from lurelens.serve.worker import Options
from lurelens.serve.workers import InProcess, Workers

ORIGINAL = "original"  # the model that the service was started with

_ADAPTED = re.compile(r"adapted-(\d+)")
_ACCOUNT_FILE = "changes.txt"


class InUse(NamedTuple):
    name: str
    workers: Workers | InProcess  # they end once no scan holds this
    thresholds: dict[str, float]
    digest: str  # of all that a report depends on


class Models:
    def __init__(self, database: Database, options: Options, metrics: Metrics, jobs: int = 1) -> None:
        self._database = database
        self._options = options
        self._metrics = metrics
        self._jobs = jobs
        self._folder = database.path.with_name("models")
        self.original = open_folder(options.model)
        # The choice holds for this original: starting with another --model, or a new bundled one, uses that.
        self._choice = f"model in place of {self.original.model_name}"
        name = database.setting(self._choice) or ORIGINAL
        try:
            self.in_use = self.load(name)
        except ModelError as error:
            if name == ORIGINAL:
                raise
            warn(f"{error}; using {self.original.model_name}")
            self.in_use = self.load(ORIGINAL)

    def names(self) -> list[str]:
        """The original, then the adapted ones, oldest first."""
        found = (_ADAPTED.fullmatch(path.parent.name) for path in self._folder.glob(f"*/{SETTINGS_FILE}"))
        return [ORIGINAL, *(name[0] for name in sorted(filter(None, found), key=lambda name: int(name[1])))]

    def account(self, name: str) -> str:
        """What adapting changed."""
        path = self._folder / name / _ACCOUNT_FILE
        return path.read_text("utf-8") if path.exists() else ""

    def thresholds_of(self, report: Report) -> dict[str, float] | None:
        """None for a report from another model."""
        return self.in_use.thresholds if report.model == self.in_use.workers.model_name else None

    def use(self, model: InUse) -> None:
        self._database.set(self._choice, model.name)
        self.in_use = model

    def adapt(self, examples: Sequence[Example]) -> str:
        """Always from the original, so that a verdict that was taken back is unlearnt."""
        from lurelens.train.adapt.run import adapt

        number = int(self._database.setting("models adapted") or 0) + 1
        while (out := self._folder / f"adapted-{number}").exists():
            number += 1
        self._folder.mkdir(mode=0o700, exist_ok=True)
        account = adapt(examples, self.original, out)
        heading = f"{self.original.model_name}, adapted to {len(examples):,} reviewed mail{'s' * (len(examples) > 1)}."
        (out / _ACCOUNT_FILE).write_text(f"{heading}\n\n{account}", "utf-8")
        self._database.set("models adapted", str(number))
        return out.name

    def remove(self, name: str) -> None:
        shutil.rmtree(self._folder / name)

    def load(self, name: str) -> InUse:
        _, top, reported, profile = self._options
        folder = self.original if name == ORIGINAL else open_folder(self._folder / name)
        options = self._options._replace(model=folder.path)
        workers = (
            Workers(options, self._metrics, self._jobs + MOST_SLOW) if sys.platform == "linux" else InProcess(options)
        )
        libraries = sorted({name for reader in READERS.values() for name in reader.libraries if find_spec(name)})
        depends_on = (lurelens.__version__, triage.SIGNATURE_VERSION, workers.model_name, top, reported, profile)
        digest = hashlib.sha256(repr((depends_on, libraries)).encode()).hexdigest()[:16]
        return InUse(name, workers, folder.settings.thresholds | profile.thresholds, digest)
