"""The project's own model-written mail: honest mail of the kinds that get flagged, and phishing in the same voice."""

import re
from pathlib import Path

import orjson

from lurelens.data.examples import Example
from lurelens.mail.parse import compose, parse_message

SOURCE = "written"
_FOLDER = Path(__file__).with_name("written_mail")
_LURE = re.compile(r"\[\[(.*?)\]\]", re.S)


def written_examples() -> list[Example]:
    examples = []
    for path in sorted(_FOLDER.glob("*.jsonl")):
        for line in path.read_bytes().splitlines():
            row = orjson.loads(line)
            message = parse_message(compose(row["subject"], "", _LURE.sub(r"\1", row["body"])))
            columns = {"source": SOURCE, "origin": "model-written", "lang": row["lang"], "kind": row["kind"]}
            examples.append(
                Example(
                    message.plain_sentences, row["label"], {**columns, "lures": _LURE.findall(row["body"])}, message
                )
            )
    return examples
