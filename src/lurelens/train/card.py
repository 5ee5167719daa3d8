"""The model card, generated from the run."""

import tomllib
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from lurelens.data.examples import Example
from lurelens.model.folder import Settings
from lurelens.safe_text import printable

_KNOWN_SOURCES = Path(__file__).with_name("sources.toml")


def write_card(settings: Settings, examples: Sequence[Example], sections: dict[str, str] | None = None) -> str:
    """Markdown that says what the model is and what it learnt from; `sections` adds titled text."""
    training = settings.options.get("training", {})
    parts = {
        "Use": "```\nlurelens scan --model THIS_FOLDER MAIL\n```",
        "Training": "\n".join(f"- {name}: `{value}`" for name, value in training.items()),
        **(sections or {}),
        "Data": _describe_data(examples),
    }
    title = f"# {printable(settings.name)}\n\nA Lurelens model, trained with the method `{settings.method}`.\n"
    return title + "".join(f"\n## {heading}\n\n{text}\n" for heading, text in parts.items() if text)


def public_name(model: str) -> str:
    """A folder's name without the path to it: model folders get passed on."""
    return Path(model).name if Path(model).exists() else model


def _describe_data(examples: Sequence[Example]) -> str:
    labels = Counter(example.label for example in examples)
    text = (
        f"{len(examples):,} mails: "
        + ", ".join(f"{count:,} {_cell(label)}" for label, count in sorted(labels.items()))
        + "."
    )
    counts = Counter(str(example.columns["source"]) for example in examples if example.columns.get("source"))
    if not counts:
        return text
    known = tomllib.loads(_KNOWN_SOURCES.read_text(encoding="utf-8"))
    rows = [
        [source, f"{count:,}", *known.get(source, ("", "", "not known"))] for source, count in sorted(counts.items())
    ]
    terms = {
        "allow **non-commercial use only**": [row[0] for row in rows if "-NC" in row[4]],
        "**state no licence**": [row[0] for row in rows if "none stated" in row[4]],
    }
    notes = [f"These sources {what}: {', '.join(sources)}." for what, sources in terms.items() if sources]
    if notes:
        notes.append(
            "The licence of the Lurelens code does not cover this data, and a repository's licence may not cover the "
            "mail in it. To train without some sources, add `--where source!=NAME,NAME`. Repositories are on GitHub."
        )
    table = ["| Source | Mails | Origin | Credit; repository | Licence |", "|---|--:|---|---|---|"]
    table += ("| " + " | ".join(map(_cell, row)) + " |" for row in rows)
    return "\n\n".join((text, *notes, "\n".join(table)))


def _cell(value: object) -> str:
    return printable(str(value)).replace("|", "\\|").replace("<", "&lt;")
