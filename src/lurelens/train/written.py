"""The project's own model-written mail: honest mail of the kinds that get flagged, and phishing in the same voice."""

import re
import zlib
from pathlib import Path

import orjson

from lurelens.data.examples import Example
from lurelens.mail.parse import parse_message
from lurelens.mail.sources.compose import compose

SOURCE = "written"
KEPT_BACK = 8  # one mail in so many is never trained on, so that models can be checked with it
_FOLDER = Path(__file__).with_name("written_mail")
_LURE = re.compile(r"\[\[(.*?)\]\]", re.S)


def written_examples(kept_back: bool = False) -> list[Example]:
    """Those to train on, or else those that are kept back."""
    examples = []
    for path in sorted(_FOLDER.glob("*.jsonl")):
        for row in map(orjson.loads, path.read_bytes().splitlines()):
            if (zlib.crc32(row["body"].encode()) % KEPT_BACK == 0) == kept_back:
                message = parse_message(compose(row["subject"], "", _LURE.sub(r"\1", row["body"])))
                columns = {name: row.get(name) for name in ("lang", "kind", "ask")}
                columns |= {"source": SOURCE, "origin": "model-written", "lures": _LURE.findall(row["body"])}
                examples.append(Example(message.plain_sentences, row["label"], columns, message))
    return examples


def written_banners() -> list[str]:
    """Sentences of gateways' banners and of safety advice, which say nothing about the mail that they are in."""
    return (_FOLDER / "banners.txt").read_text("utf-8").splitlines()
