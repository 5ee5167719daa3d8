"""Where a lure is likely to be, before any training: a way to steer a selector that has no sentence labels."""

import math
from collections.abc import Sequence

import numpy as np

from lurelens.signals.cues import find_cues


def lure_prior(sentences: Sequence[str]) -> np.ndarray:
    """Log-odds for each sentence. A lure comes early, is a full sentence and tries to persuade; nothing is fitted."""
    return np.array(
        [
            min(len(sentence.split()), 10) / 2.5 - 4 - math.log1p(place) + min(len(find_cues(sentence)), 2)
            for place, sentence in enumerate(sentences)
        ],
        np.float32,
    )
