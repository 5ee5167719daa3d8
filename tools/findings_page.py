"""Rewrites the tables of docs/findings.md from the declared findings."""

import re
from pathlib import Path

from lurelens.signals.codes import BY_TOPIC

PAGE = Path(__file__).parent.parent / "docs" / "findings.md"


def with_tables(page):
    for topic, codes in BY_TOPIC.items():
        rows = "".join(f"| `{code.name}` | {code.prior:g} | {code.rule.value} | {code.meaning} |\n" for code in codes)
        table = re.compile(r"^\| Code \|.*\n(?:\|.*\n)*", re.M).search(page, page.index(f"## {topic}\n"))
        page = (
            f"{page[: table.start()]}| Code | Prior | Rule | Meaning |\n|---|--:|---|---|\n{rows}{page[table.end() :]}"
        )
    return page


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text("utf-8")), "utf-8")
