"""The templates behind every HTML page."""

from functools import cache

import jinja2

from lurelens.render import plain_words
from lurelens.render.excerpt import excerpt, shorten
from lurelens.render.inert import inert
from lurelens.safe_text import defang, printable


@cache
def templates() -> jinja2.Environment:
    """Pages extend `base.html`. Mail goes through the `inert` filter as well as the escaping that all values get."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("lurelens.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.globals.update(excerpt=excerpt, words=plain_words)
    environment.filters.update(
        inert=inert,
        inert_lines=lambda text: "\n".join(map(inert, text.split("\n"))),
        defang=lambda url: printable(defang(url)),
        printable=printable,
        shorten=shorten,
        thousands="{:,}".format,
    )
    return environment
