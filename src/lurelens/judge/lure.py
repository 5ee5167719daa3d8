"""Ranking a mail's sentences as its lure, from what the models and the findings say."""

import re

import numpy as np

from lurelens.model.reader.model import log_softmax
from lurelens.signals.banners import advice_in
from lurelens.signals.findings import Facts

# The weights of a sentence's log-chance under each model, and of its cues. They were chosen on held-out mail.
PHRASES_SHARE, READERS_SHARE = 0.6, 0.25
CUES = {"scarcity": 0.45, "reciprocity": 0.45}
UNREAD = -3.0  # the log-chance of a sentence that the second reader did not reach
SHARP_ASK, NEVER_THE_LURE = 1.5, -20.0  # added to a sentence's log-chance
_CANDIDATES = 6  # that are checked for debris

# Styles, tags and encodings that a broken mail shows as text. Each starts with a sign, which is quick to find.
_MARKUP = re.compile(
    r"\{[^{}]{0,200}[:;][^{}]{0,200}\}|:(?<=[\w-]:) ?[\w#.]+(?:px|%|;) ?[\w-]+:|</\w+>|<\w+ \w+="
    r"|=[0-9A-F]{2}(?:=[0-9A-F]{2}){2}|=3D|&nbsp;"
)
_URL_OR_HEADER = re.compile(r"\W*(?:https?://)?[!-~]{40,}\W*$|\W*(?:https?://|www\.)\S+$|Content-[\w-]+:")


def rank_lures(facts: Facts, shares: np.ndarray, read: dict[int, float]) -> np.ndarray:
    """Each sentence's share of being the lure. `read` has the second reader's log-chances, by place."""
    logits = np.log(shares + 1e-12)
    if read:
        by_reader = np.full(len(shares), UNREAD)
        by_reader[list(read)] = list(read.values())
        logits = PHRASES_SHARE * logits + READERS_SHARE * by_reader
        for cue, weight in CUES.items():
            logits[list(facts.wording[cue])] += weight
    for ask in facts.asks:
        logits[ask.sentence] += SHARP_ASK * any(finding.code == ask.code for finding in facts.findings)
    sentences = facts.message.plain_sentences
    debris = [place for place in (-logits).argsort()[:_CANDIDATES].tolist() if _is_debris(sentences[place])]
    advice = () if facts.has_banner_in else advice_in(facts.wording)  # a false banner is the lure, dressed as advice
    for place in {*debris, *advice}:
        logits[place] += NEVER_THE_LURE
    return np.exp(log_softmax(logits))


def _is_debris(sentence: str) -> bool:
    return bool(_MARKUP.search(sentence) or _URL_OR_HEADER.match(sentence))
