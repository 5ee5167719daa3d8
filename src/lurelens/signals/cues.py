"""Name the persuasion principles (Cialdini's six) that a sentence uses."""

from lurelens.mail.text.disguise import strip_invisible
from lurelens.signals.wording import Wording

PRINCIPLES = ("reciprocity", "consistency", "social proof", "authority", "liking", "scarcity")


def find_cues(sentence: str) -> tuple[str, ...]:
    """Return the principles whose wording the sentence holds, in the order of `PRINCIPLES`."""
    return cues_at(Wording([strip_invisible(sentence).replace("\n", " ")]), 0)


def cues_at(wording: Wording, place: int) -> tuple[str, ...]:
    return tuple(principle for principle in PRINCIPLES if place in wording[principle])
