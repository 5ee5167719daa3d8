"""Joins the corpus's lure labels with the project's further ones, for `make model`.

    python tools/merge_lures.py CORPUS OUT

lure_labels.jsonl is model-labelled. It gives digests in place of sentences, since the mail may not be passed on.
"""

import hashlib
import sys
from pathlib import Path

import orjson

from lurelens.data.examples import read_examples
from lurelens.data.lures import letters_of

LABELS = Path(__file__).with_name("lure_labels.jsonl")
TABLES = ("train", "validation", "modern-train")


def digest(sentence):
    return hashlib.sha256(letters_of(sentence).encode()).hexdigest()[:8]


def main(corpus, out):
    labels = {row["id"]: row for row in map(orjson.loads, LABELS.read_bytes().splitlines())}
    lines = (corpus / "lures.jsonl").read_bytes().splitlines()
    for example in read_examples([corpus / f"{name}.parquet" for name in TABLES], ["label=phishing"]):
        if row := labels.get(example.columns["id"]):
            shown = (example.message.text[start:end] for start, end in example.message.spans)
            by_digest = dict(zip(map(digest, example.sentences), shown, strict=True))
            lures = [by_digest[lure] for lure in row["lures"] if lure in by_digest]
            lines.append(orjson.dumps({**row, "lures": lures, "kind": example.columns.get("kind") or row["kind"]}))
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_bytes(b"\n".join(lines) + b"\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
