"""`adapt` rules on each mail many times, with other weights. Its facts and its second reading stay the same."""

from collections.abc import Sequence
from functools import cache

from lurelens.judge.judge import Judge
from lurelens.mail.message import Message
from lurelens.model.folder import Folder
from lurelens.model.reader.model import Reader, Reading
from lurelens.signals.findings import Facts
from lurelens.signals.wording import Wording


class RememberingJudge(Judge):
    """Its copies share what it remembers."""

    def __init__(self, folder: Folder) -> None:
        super().__init__(folder)
        self._facts: dict[int, list[Facts]] = {}  # by the message's id, which stays its own since the facts hold it
        if self.reader:
            self.reader = _RememberingReader(self.reader)

    def examine(self, message: Message, wordings: Sequence[Wording] = ()) -> list[Facts]:
        if id(message) not in self._facts:
            self._facts[id(message)] = super().examine(message, wordings)
        return self._facts[id(message)]


class _RememberingReader(Reader):
    def __init__(self, reader: Reader) -> None:
        self._read = cache(reader.read)

    def read(self, sentences: Sequence[str], focus: range | None = None) -> Reading:
        return self._read(tuple(sentences), focus)
