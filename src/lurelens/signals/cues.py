"""Name the persuasion principles (Cialdini's six) that a sentence uses."""

from lurelens.mail.text.disguise import strip_invisible
from lurelens.signals.wording import Wording

PRINCIPLES = ("reciprocity", "consistency", "social proof", "authority", "liking", "scarcity")


def find_cues(sentence: str) -> tuple[str, ...]:
    """Return the principles whose wording the sentence holds, in the order of `PRINCIPLES`."""
    wording = Wording([strip_invisible(sentence).replace("\n", " ")])
    return tuple(principle for principle in PRINCIPLES if principle in wording)
