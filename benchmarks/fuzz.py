"""Fuzzes the readers of mail, guided by coverage. Needs `pip install atheris`.

    python benchmarks/fuzz.py mime|html|css|url|text [libFuzzer's options, such as -max_total_time=120]

A failure is a crash, or time or output out of proportion to the input. Growth shows only in large inputs, so a piece
of each input, which its first bytes choose, is repeated many times.
"""

import sys
import tempfile
import time
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["lurelens.mail"]):
    from lurelens.errors import UnreadableError
    from lurelens.mail.parse import parse_message

STRETCHED_BYTES = 40_000
SECONDS = 1.5  # of CPU; instrumented code is several times slower
OUTPUT_PER_BYTE = 100

_HTML = b"Content-Type: text/html\n\n"
# What goes before and after the input, and a first input.
TARGETS = {
    "mime": (
        b"",
        b"",
        b'Subject: =?utf-8?q?a?= \xe9\nFrom: "A" <a@b.example>\nContent-Type: multipart/alternative; boundary="b"\n\n'
        b"--b\nContent-Type: text/plain; charset=utf-7; name*0*=utf-8''a; delsp=yes\n"
        b"Content-Transfer-Encoding: base64\n\nYQ==\n--b\nContent-Transfer-Encoding: x-uuencode\n\n#86)C\n"
        b"--b\nContent-Type: message/rfc822\n\nContent-Transfer-Encoding: quoted-printable\n\n=41= \n--b--\n",
    ),
    "html": (
        _HTML,
        b"",
        b"<base href=//a.example/><p hidden>one two three four five six <b>x</b></p><a href='b'><img alt=c></a>"
        b"<!--[if mso]><xml></xml>d<![endif]--><!--[if !mso]><bdo dir=rtl>e</bdo><template>f</template><textarea>g",
    ),
    "css": (
        _HTML + b"<style>",
        b"</style><div><p class=a id=b>one two three <i>four five six seven</i></p></div>",
        b'@media not screen and (max-width:9em){div>.a~#b,i:not(a)[b="c"]{display:none!important;--a:1px}}/*a*/'
        b'p{color:hsl(1 2% 3%/.5);background:url(a) rgb(1,2,3);font:calc(0) a;font-size:var(--a);content:"\\61"}',
    ),
    "url": (_HTML + b'<a href="', b'">a</a>', "https://u@www.google.com:1/url?q=http://[::1]/%61。xn--a.é#".encode()),
    "text": (
        b"",
        b"",
        "To: a\n> A b c d e. w.o.r.d.s раy\u202e www.a.example, https://a.b(c。確認\n".encode()
        + b"-----BEGIN PGP MESSAGE-----",
    ),
}


def stretched(data: bytes) -> bytes:
    if len(data) < 4 or data[0] % 16:
        return data[4:]
    start = 4 + (data[1] * 256 + data[2]) % len(data)
    piece = data[start : start + 1 + data[3] % 48]
    return data[4:start] + piece * (STRETCHED_BYTES // max(1, len(piece))) + data[start:]


def output_size(message) -> int:
    own = len(message.text) + sum(len(link.url) for link in message.content.links)
    return own + sum(map(output_size, (*message.views, *message.content.attached)))


def check(raw: bytes) -> None:
    started = time.process_time()
    try:
        size = output_size(parse_message(raw))
    except UnreadableError:
        size = 0
    seconds = time.process_time() - started
    if seconds > SECONDS or size > 1000 + OUTPUT_PER_BYTE * len(raw):
        raise RuntimeError(f"{len(raw):,} bytes took {seconds:.1f} s and gave {size:,} characters: {raw[:400]!r}")


def main() -> None:
    before, after, seed = TARGETS[sys.argv[1]]
    parse_message(before + seed + after)  # the first call imports
    with tempfile.TemporaryDirectory() as corpus:
        for first in b"\0\1":
            Path(corpus, str(first)).write_bytes(bytes((first, 0, 0, 8)) + seed)
        arguments = [sys.argv[0], corpus, "-max_len=800", "-timeout=20", *sys.argv[2:]]
        atheris.Setup(arguments, lambda data: check(before + stretched(data) + after))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
