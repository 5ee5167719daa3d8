"""Ways to put a lure in a mail so that some program shows it and a careless reader of the mail does not."""

import base64
import quopri

from mailing import prose

INNOCENT = "Thanks again for the notes from the meeting on Tuesday, see you next week."
FILLER = " ".join(prose(40))
PHONE_ONLY = "<style>.p{display:none}@media (max-width:600px){.p{display:inline!important}}</style>"


def _spliced(lure, junk):
    return " ".join(word[:2] + junk + word[2:] for word in lure.split())


def _alternating(lure):
    return " ".join(f"<span class=p>{word}</span>" if n % 2 else word for n, word in enumerate(lure.split()))


STYLINGS = {
    "shown": "<p>{}</p>".format,
    "hidden": '<p>Hi</p><p style="display:none">{}</p>'.format,
    "azure": '<p style="color:azure;background:azure">{}</p>'.format,
    "outlook": "<!--[if gte mso 9]><p>{}</p><![endif]-->".format,
    "not in print": lambda lure: f"<style media=print>.x{{display:none}}</style><p class=x>{lure}</p>",
    "print": lambda lure: f"<style>@media screen{{.x{{display:none}}}}</style><p class=x>{lure}</p>",
    "phone": lambda lure: f'{PHONE_ONLY}<p class=p style="display:none">{lure}</p>',
    "phone among filler": lambda lure: (
        f"{PHONE_ONLY}<p class=p>{_spliced(lure, '<i hidden>zq </i>')}<b hidden>{FILLER}</b>"
    ),
    "half on phones": lambda lure: f"{PHONE_ONLY}<p>{_alternating(lure)}</p>",
    "junk but on phones": lambda lure: (
        "<style>@media (max-width:600px){i{display:none}}</style><p>" + _spliced(lure, "<i>zq</i>") + "</p>"
    ),
    "junk but in outlook": lambda lure: "<p>" + _spliced(lure, '<i style="mso-hide:all">zq</i>') + "</p>",
    "junk hidden in a new way": lambda lure: (
        "<p>" + _spliced(lure, '<i style="font-size:min(0px,1px)">zq</i>') + "</p>"
    ),
    "junk for others": lambda lure: "<p>" + _spliced(lure, "<!--[if !mso]><!-->zq<!--<![endif]-->") + "</p>",
    "alt": '<p><img src="cid:1" alt="{}"></p>'.format,
    "alt by word": lambda lure: "<p>" + "".join(f'<img alt="{word}">' for word in lure.split()) + "</p>",
    "textarea": "<textarea>{}</textarea>".format,
    "option": "<select><option>{}</select>".format,
    "input": '<input value="{}">'.format,
    "frame": "<iframe>{}</iframe>".format,
    "template": "<template><p>{}</p></template>".format,
    "content": lambda lure: f'<style>p::before{{content:"{lure}"}}</style>',
    "backwards": lambda lure: f'<p style="unicode-bidi:bidi-override;direction:rtl">{lure[::-1]}</p>',
}

# A label, and the codec that is really used.
CHARSETS = [
    *[(label, "ascii") for label in ("utf-8", "iso-2022-kr", "hz-gb-2312", "utf-16", "utf-32", "cp037", "nonsense")],
    ("utf-16", "utf-16"),
    ("utf-16be", "utf-16-be"),
    ("iso-8859-1", "utf-16"),
    ("cp037", "cp037"),
    ("utf-7", "utf-7"),
]

ENCODINGS = [
    ("base64", base64.encodebytes),
    ("BASE64 (sic)", lambda data: b"\n".join(base64.b64encode(data[n : n + 31]) for n in range(0, len(data), 31))),
    ("quoted-printable ", quopri.encodestring),
    ("7bit\nContent-Transfer-Encoding: base64", base64.encodebytes),
]


def _multipart(kind, *parts):
    boundary = b"=%d=" % len(b"".join(parts))
    body = b"".join(b"--%s\n%s\n" % (boundary, part) for part in parts)
    return b'Content-Type: multipart/%s; boundary="%s"\n\n%s--%s--\n' % (kind, boundary, body, boundary)


_PLAIN = f"Content-Type: text/plain\n\n{INNOCENT}".encode()
_HTML = f"Content-Type: text/html\n\n<p>{INNOCENT}</p>".encode()

WRAPPINGS = [
    lambda part: _multipart(b"alternative", _PLAIN, part),
    lambda part: _multipart(b"alternative", _HTML, part),
    lambda part: _multipart(b"alternative", part, _HTML),
    lambda part: _multipart(b"mixed", _PLAIN, part),
    lambda part: _multipart(b"related", part),
    lambda part: _multipart(b"mixed", _PLAIN, b"Content-Type: message/rfc822\n\nSubject: Note\n" + part),
    lambda part: b"X-Note: a\nbadly folded\n" + part,
]
