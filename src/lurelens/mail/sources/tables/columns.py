"""What each column of a table is, by its name."""

import re
from functools import lru_cache

SEPARATORS = ",;\t|"

# Without case, spaces or punctuation; the preferred name first. Outlook's export names them in the user's language.
_FROM = "from sender fromemail senderemail emailfrom mailfrom von de da van absender".split()
_ADDRESS = "address emailaddress emailaddressaddress email adresse direccion indirizzo adres endereco".split()
_NAME = "name displayname emailaddressname nom nombre nome naam".split()
_ROLES = {
    "raw": "raw rawmessage eml rawemail rawmail rawmime mime rfc822".split(),
    "body": """body text emailtext emailbody message content html textcombined bodytext bodyplain bodyhtml textbody
        htmlbody plainbody plaintext bodycontent messagebody messagetext messagecontent mailbody mailtext emailcontent
        textplain texthtml inhalt nachricht corps texte cuerpo mensaje texto corpo mensagem testo messaggio hoofdtekst
        tekst bericht""".split(),
    "subject": """subject emailsubject subjectline messagesubject mailsubject headerssubject betreff objet sujet asunto
        assunto oggetto onderwerp""".split(),
    "sender": [*_FROM, "headersfrom", *(start + end for start in _FROM[:8] for end in _ADDRESS)],
    "sender_name": [start + end for start in _FROM[:8] for end in _NAME],
    "reply_to": "replyto replytoaddress headersreplyto".split(),
    "to": "to toaddress recipient recipients receiver".split(),
    "email": "email mail".split(),  # a whole text in some tables, and an address in others
    "label": ["label"],
    # Long, maybe, but not what the mail says.
    "other": """id lures rationale date sent received time timestamp cc bcc toname ccname ccaddress bccname bccaddress
        headers references attachments file filename path categories""".split(),
    "remark": "note notes comment comments remark remarks reason explanation analysis".split(),
}
_BY_NAME = {name: (role, rank) for role, names in _ROLES.items() for rank, name in reversed(list(enumerate(names)))}
MAIL_ROLES = frozenset(("raw", "body", "subject", "email"))

_ACCENTS = str.maketrans("óç", "oc")
_WIDEST_TABLE = 16_384  # Excel's; a smaller cache would miss on every cell


@lru_cache(maxsize=_WIDEST_TABLE)
def _column_name(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.replace("\ufeff", "").replace("\u200b", "").strip().lower())


def column_name(name: object) -> str:
    return _column_name(str(name)[:200])


@lru_cache(maxsize=_WIDEST_TABLE)
def ranked_role(name: str) -> tuple[str, int]:
    """Of a name as `column_name` gives it."""
    return _BY_NAME.get(re.sub(r"[\W_]+", "", name).translate(_ACCENTS), ("", 0))


def role_of(name: str) -> str:
    return ranked_role(name)[0]


def roles_of(names: list[str]) -> set[str]:
    return {role_of(name) for name in names} - {""}


def names_a_table(line: str) -> bool:
    """Whether the first line of a file that may be pasted text is surely a table's header."""
    roles = roles_of([column_name(cell) for cell in re.split(f"[{SEPARATORS}]", line, maxsplit=100)])
    return len(roles) > 1 and not roles.isdisjoint(("raw", "body"))
