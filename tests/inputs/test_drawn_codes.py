from itertools import groupby

import pytest
from input_mail import NOTE, URL, carrying, mail, qr_image

from lurelens.mail.files import sandbox
from lurelens.mail.parse import parse_message

CODE = qr_image(scale=1)
ROWS = [[not CODE.getpixel((x, y)) for x in range(4, CODE.width - 4)] for y in range(4, CODE.height - 4)]


def table(cells):
    return "<table>" + "".join(f"<tr>{''.join(cells(row))}</tr>\n" for row in ROWS) + "</table>"


def lines(dark, light, end):
    return "<div>" + end.join("".join(dark if module else light for module in row) for row in ROWS) + "</div>"


def half_blocks():
    pairs = zip(ROWS[::2], [*ROWS[1::2], [False] * len(ROWS)], strict=True)
    return "\n".join("".join(" ▄▀█"[2 * top + low] for top, low in zip(*pair, strict=True)) for pair in pairs)


DRAWINGS = {
    "bgcolor": table(lambda row: (f"<TD bgcolor={'#123' if dark else 'white'}></TD>" for dark in row)),
    "style": table(lambda row: (f'<td style="{"background:rgb(0,0,0)" * dark}">&nbsp;</td>' for dark in row)),
    "class": table(lambda row: (f'<td class="{"ab"[dark]}"></td>' for dark in row)),
    "colspan": table(lambda row: (f"<td class=c{dark} colspan={len(list(run))}></td>" for dark, run in groupby(row))),
    "wide blocks": lines("██", "&nbsp;&nbsp;", "<br>\n"),
    "entities": lines("&#9608;", "&nbsp;", "</div><div>"),
    "unseen blocks": lines("█", '<span style="color:transparent">█</span>', "<br>"),
    "half blocks": f"<pre>{half_blocks()}</pre>",
    "plain text": f"{NOTE}\n\n{half_blocks()}",
}


@pytest.mark.parametrize("kind", DRAWINGS)
def test_a_qr_code_that_is_no_picture(kind):
    for raw in (mail(body=DRAWINGS[kind]), carrying("a.html", DRAWINGS[kind].encode())):
        assert [(link.url, link.kind) for link in parse_message(raw).content.links] == [(URL, "qr")]


def test_an_ordinary_table_is_not_searched(monkeypatch):
    monkeypatch.delattr(sandbox, "run")
    assert not parse_message(mail(body=table(lambda row: (f"<td>{dark}</td><td></td>" for dark in row)))).content.links
