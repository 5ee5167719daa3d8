"""Ranking a mail's sentences as its lure, from what the models and the findings say."""

import re

import numpy as np

from lurelens.model.reader.model import log_softmax
from lurelens.signals.findings import Facts

PHRASES_SHARE = 0.35  # of the rank, beside the second reader
UNREAD = -7.0  # the log-chance of a sentence that the second reader did not reach
SHARP_ASK, NEVER_THE_LURE = 6.0, -20.0  # added to a sentence's log-chance
_CANDIDATES = 6  # that are checked for debris

# Styles, tags and encodings that a broken mail shows as text, and bare URLs.
_DEBRIS = re.compile(
    r"\{[^{}]{0,200}[:;][^{}]{0,200}\}|[\w-]+: ?[\w#.]+(?:px|%|;) ?[\w-]+:|</\w+>|<\w+ \w+=|(?:=[0-9A-F]{2}){3}|=3D"
    r"|&nbsp;|^\W*(?:https?://)?[!-~]{40,}\W*$|^\W*(?:https?://|www\.)\S+$|^Content-[\w-]+:"
)


def rank_lures(facts: Facts, shares: np.ndarray, read: dict[int, float]) -> np.ndarray:
    """Each sentence's share of being the lure. `read` has the second reader's log-chances, by place."""
    logits = np.log(shares + 1e-12)
    if read:
        by_reader = np.full(len(shares), UNREAD)
        by_reader[list(read)] = list(read.values())
        logits = PHRASES_SHARE * logits + (1 - PHRASES_SHARE) * by_reader
    codes = {finding.code for finding in facts.findings}
    for ask in facts.asks:
        logits[ask.sentence] += SHARP_ASK * (ask.code in codes)
    sentences = facts.message.plain_sentences
    debris = [place for place in (-logits).argsort()[:_CANDIDATES].tolist() if _DEBRIS.search(sentences[place])]
    logits[[*debris, *facts.advice]] += NEVER_THE_LURE
    return np.exp(log_softmax(logits))
