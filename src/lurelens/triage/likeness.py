"""Whether two mails are of one campaign, from a few bytes of each.

Keys find the few mails that are worth comparing: MinHash of word pairs, in bands. Signatures are stored, so their
hashing is fixed here and not left to a library's release.
"""

import struct
from hashlib import blake2b, shake_128
from typing import NamedTuple
from zlib import crc32

import numpy as np

from lurelens.mail.text.links import host_of
from lurelens.mail.text.novelty import Known
from lurelens.report import Report
from lurelens.signals.exit import CLICKED, STRANGERS
from lurelens.signals.sites import site_of
from lurelens.triage.indicators import MOST_EXITS, Indicator, indicators_of

SIGNATURE_VERSION = 1
TEXT_CHARACTERS = 4000
BANDS, ROWS, GIST_HASHES = 20, 3, 16
SHORTEST_LURE = 6  # words; a shorter one, such as "Click here to verify", is everybody's

# Shares of word pairs that two mails have in common.
SAME_TEXT, SIMILAR_TEXT, RELATED_TEXT, RELATED_GIST = 0.85, 0.35, 0.25, 0.25

_TEXT_HASHES = BANDS * ROWS
_MULTIPLIERS = np.frombuffer(shake_128(b"lurelens").digest(8 * _TEXT_HASHES), "<u8")[:, None] | np.uint64(1)
_LAYOUT = struct.Struct(f"<?QQQ{2 * _TEXT_HASHES}s{2 * GIST_HASHES}s")
_KEY_BITS = (1 << 63) - 1


class _Signature(NamedTuple):
    is_flagged: bool
    place: int  # to which the lure leads; this and the next are 0 when there is none
    lure: int
    exits: int  # all that a copy would have to change; 0 for mail that was not read
    text: bytes  # all zero when there are no words
    gist: bytes  # of the evidence, so that a long disclaimer does not make two short mails alike


def signature(report: Report) -> bytes:
    return signature_with(report, indicators_of(report))


def signature_with(report: Report, indicators: list[Indicator]) -> bytes:
    if report.verdict == "unreadable":
        return bytes(_LAYOUT.size)
    sentences = [_words(item.text) for item in report.evidence[:3]]
    lure = sentences[0] if sentences and len(sentences[0]) >= SHORTEST_LURE else []
    return _LAYOUT.pack(
        report.flagged,
        _hash([one.value for one in indicators[:1] if one.role == "lure"]),
        _hash(lure),
        _hash(_exits(report)),
        _sketch(_words(report.text[:TEXT_CHARACTERS]), _TEXT_HASHES),
        _sketch([word for words in sentences for word in words], GIST_HASHES),
    )


def keys_of(packed: bytes) -> list[int]:
    """Mails that are alike nearly always share one."""
    one = _Signature(*_LAYOUT.unpack(packed))
    # An honest notice must not hold the keys by which its copies would find each other.
    scope = 0 if one.is_flagged else one.exits
    size = 2 * ROWS
    bands = range(BANDS if any(one.text) else 0)
    keys = [
        (band + 1 << 8 * size | int.from_bytes(one.text[band * size : (band + 1) * size])) ^ scope for band in bands
    ]
    keys += filter(None, (one.exits, one.place, one.lure) if one.is_flagged else (one.exits,))
    return [key & _KEY_BITS for key in keys]


def are_alike(first: bytes, second: bytes) -> bool:
    one, other = _Signature(*_LAYOUT.unpack(first)), _Signature(*_LAYOUT.unpack(second))
    are_flagged = one.is_flagged and other.is_flagged
    if are_flagged and one.place and one.place == other.place:
        return True
    # A real notice and its copy have the same words, so only the exits tell them apart.
    if not (are_flagged or (one.exits and one.exits == other.exits)):
        return False
    text = _agreement(one.text, other.text)
    if are_flagged and one.lure and one.lure == other.lure:
        return text >= RELATED_TEXT
    return text >= SAME_TEXT or (text >= SIMILAR_TEXT and _agreement(one.gist, other.gist) >= RELATED_GIST)


def _exits(report: Report) -> list[str]:
    """Senders may rotate only where a link leads away from them."""
    places, mailboxes = set(), {"from " + (report.envelope.from_address if report.envelope else report.sender)}
    leads_away = False
    for exit in report.exits[:MOST_EXITS]:
        if exit.kind in CLICKED:
            site = site_of(host_of(exit.target))
            is_shared = site.kind not in ("", "ip address") and exit.standing in STRANGERS
            places.add(exit.target.partition("#")[0] if is_shared else site.name or site.host)
            leads_away = leads_away or exit.standing in STRANGERS
        elif exit.kind == "reply":
            mailboxes.add(exit.target)
        else:
            places.add(exit.target)
    return sorted(places if leads_away else places | mailboxes)


def _words(text: str) -> list[str]:
    """Without the numbers, links and addresses that change with each recipient."""
    if "@" in text:
        text = " ".join(piece for piece in text.split() if "@" not in piece or len(piece) > 80)
    return [word for word in Known.words_of(text) if word.isalpha() or not word.isascii()]


def _hash(texts: list[str]) -> int:
    return int.from_bytes(blake2b("\n".join(texts).encode(errors="replace"), digest_size=8).digest()) if texts else 0


def _sketch(words: list[str], size: int) -> bytes:
    if not words:
        return bytes(2 * size)
    hashes = np.array([0, *(crc32(word.encode()) for word in words)], np.uint64)
    pairs = hashes[:-1] << np.uint64(32) | hashes[1:]
    least = (_MULTIPLIERS[:size] * pairs).min(axis=1)
    return (least >> np.uint64(32)).astype("<u2").tobytes()


def _agreement(one: bytes, other: bytes) -> float:
    """An estimate of the Jaccard index."""
    if not any(one):
        return 0.0
    return np.count_nonzero(np.frombuffer(one, "<u2") == np.frombuffer(other, "<u2")) / (len(one) // 2)
