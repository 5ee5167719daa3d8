"""Comparing the names of senders, brands and sites."""

import re

from lurelens.mail.text.disguise import TO_LATIN
from lurelens.mail.text.folding import fold

# Words that a false domain adds to a name, to look like its place for accounts and money.
BAIT_WORDS = frozenset(
    "support helpdesk help desk security secure alert alerts account accounts admin billing payment payments pay "
    "wallet update updates login logon signin sso auth verify verification id portal invoice invoices refund delivery "
    "parcel package tracking reward rewards renewal sicherheit konto paket zustellung bezorging pakket suporte soporte "
    "seguranca seguridad securite compte conta cuenta livraison colis entrega".split()
)
# Words that say what a sender does, not who it is.
GENERIC_WORDS = BAIT_WORDS | frozenset(
    "the de do da van der team teams service services customer customers care notice notification notifications "
    "administrator mail email webmail online bank banking banco info no reply noreply express department dept center "
    "centre official inc ltd llc gmbh com co kundenservice kundendienst klantenservice equipe equipo "
    "atendimento servico servicio client cliente clientes aviso it hr payroll".split()
)
_WORDS = re.compile(r"[^\W_]+")
_CONFUSED = (("rn", "m"), ("vv", "w"), ("0", "o"), ("1", "l"), ("i", "l"), ("3", "e"), ("5", "s"), ("4", "a"))


def words_of(text: str) -> list[str]:
    """In lower case and without accents, and with look-alike letters as the Latin ones."""
    return _WORDS.findall(fold(text if text.isascii() else fold(text.translate(TO_LATIN)).translate(TO_LATIN)))


def name_key(name: str) -> str:
    """What is left of a name that says who it is."""
    return "".join(word for word in words_of(name) if word not in GENERIC_WORDS)


def skeleton(name: str) -> str:
    """The same for names that a hurried reader cannot tell apart."""
    for twin, letter in _CONFUSED:
        name = name.replace(twin, letter)
    return name


def name_fits(name: str, label: str) -> bool:
    """Whether a word of the name, or its initials, can be seen in the label."""
    words = words_of(name)
    label = "".join(words_of(label))
    initials = "".join(word[0] for word in words)
    return (
        any(len(word) >= 3 and word not in GENERIC_WORDS and word in label for word in words)
        or (len(label) >= 2 and label in "".join(words))
        or (len(initials) >= 3 and initials[:3] in label)
    )


def is_latin(name: str) -> bool:
    """Only such a name can be compared with a domain."""
    return all(letter < "\u0250" or not letter.isalpha() for letter in fold(name))
