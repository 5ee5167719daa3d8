"""Choosing the words that a model knows. A rare word may be a name or a secret, and is never stored."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from lurelens.data.examples import Example
from lurelens.model.selector.words import MASKS, split_words


def build_vocabulary(examples: Sequence[Example], size: int = 30_000, least_mails: int = 3) -> list[str]:
    """The commonest stems among those in at least `least_mails` mails; near-duplicates (`group`) count once."""
    stems = lru_cache(maxsize=None)(lambda chunk: [word for word in split_words(chunk) if word not in MASKS])
    groups: dict[object, set[str]] = {}
    for number, example in enumerate(examples):
        seen = groups.setdefault(example.columns.get("group") or number, set())
        for chunk in set(" ".join(example.sentences).split()):
            seen.update(stems(chunk))
    counts = Counter(stem for seen in groups.values() for stem in seen)
    ranked = sorted(
        (stem for stem, count in counts.items() if count >= least_mails), key=lambda stem: (-counts[stem], stem)
    )
    return [*MASKS, *ranked[:size]]
