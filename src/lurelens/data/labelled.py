"""DATA: a folder with one subfolder or mailbox per label, or a table with a `label` column."""

import os
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from lurelens.data.labels import is_known
from lurelens.errors import LurelensError
from lurelens.mail.sources.item import Item
from lurelens.mail.sources.paths import AnyPath, list_children, read_paths
from lurelens.mail.sources.tables.columns import column_name
from lurelens.progress import tell


def read_labelled(paths: Iterable[AnyPath], where: Iterable[str] = ()) -> Iterator[tuple[str, Item]]:
    """Each message with its label. `where` keeps table rows by COLUMN=VALUE or COLUMN!=VALUE."""
    conditions = [_parse_condition(condition) for condition in where]
    spellings: dict[str, str] = {}  # "Ham" and "ham" are one class
    for path in paths:
        for name, item in _named_items(Path(path)):
            if item.error:
                raise LurelensError(f"{item.source}: {item.error}")
            if all(_holds(item, *condition) for condition in conditions):
                label = _label_in_cell(item.columns["label"]) if "label" in item.columns else name
                if not label:
                    raise LurelensError(
                        f"{item.source} has no label: give a table with a filled 'label' column, "
                        "or a folder with one subfolder or mailbox per label"
                    )
                yield spellings.setdefault(label.casefold(), label), item


def drops_source(where: Iterable[str], source: str) -> bool:
    """Whether a `source!=` condition names it."""
    conditions = map(_parse_condition, where)
    return any(column == "source" and source in values and not wanted for column, values, wanted in conditions)


def cell_text(cell: object) -> str:
    """A cell as typed: spreadsheets save 1 as 1.0."""
    return "" if cell is None else str(cell).strip().removesuffix(".0")


def _label_in_cell(cell: object) -> str:
    """A known label may be typed in full-width letters, or with a full stop."""
    plain = unicodedata.normalize("NFKC", cell_text(cell)).removesuffix(".")
    return plain if is_known(plain) else cell_text(cell)


def _named_items(path: Path) -> Iterator[tuple[str, Item]]:
    """Each message, with the label that its place gives it. A path that is itself named as a label has that label."""
    own_name = _label_in_name(Path(os.path.abspath(path)))
    children = list(map(Path, list_children(str(path)))) if path.is_dir() else []
    if children and not (is_known(own_name) and not any(map(_is_label_collection, children))):
        for child in map(Path, list_children(str(path), tell)):
            for item in read_paths([child]):
                is_collection = item.source != str(child)
                yield _label_in_zip(item, child) or (_label_in_name(child) if is_collection else ""), item
    else:
        for item in read_paths([path]):
            yield _label_in_zip(item, path) or (own_name if is_known(own_name) else ""), item


def _label_in_zip(item: Item, path: Path) -> str:
    """A ZIP of a data folder: the first folder or mailbox in it that is named as a label."""
    if not item.source.startswith(f"{path}/") or path.is_dir():
        return ""
    *folders, file = item.source.removeprefix(f"{path}/").split("/")
    mailboxes = [file.partition("#")[0].partition(".")[0]] if "#" in file else []
    return next(filter(is_known, folders + mailboxes), "")


def _is_label_collection(path: Path) -> bool:
    return (path.is_dir() or ".mbox" in path.name.lower()) and is_known(_label_in_name(path))


def _label_in_name(path: Path) -> str:
    return path.name if path.is_dir() else path.name.partition(".")[0]


def _parse_condition(condition: str) -> tuple[str, set[str], bool]:
    column, equals, values = condition.partition("=")
    if not equals:
        raise LurelensError(f"--where takes COLUMN=VALUE or COLUMN!=VALUE, not {condition!r}")
    return column_name(column.rstrip("!")), set(values.casefold().split(",")), not column.endswith("!")


def _holds(item: Item, column: str, values: set[str], wanted: bool) -> bool:
    if column not in item.columns:
        raise LurelensError(f"{item.source} has no column {column!r} to select by")
    return (cell_text(item.columns[column]).casefold() in values) == wanted
