"""What a sentence's place, length and echo of the subject say about its being the lure."""

from typing import NamedTuple

import numpy as np

from lurelens.model.phrases.features import Features

SUBJECT_WORDS = 20


class Shapes(NamedTuple):
    """A value for each sentence. Stored weights are in this order."""

    is_subject: np.ndarray
    subject_length: np.ndarray
    nearness_to_start: np.ndarray
    distance_from_start: np.ndarray
    share_of_the_way: np.ndarray
    length: np.ndarray
    is_label: np.ndarray
    is_short: np.ndarray
    is_long: np.ndarray
    earliness_among_full_sentences: np.ndarray
    echo_of_subject: np.ndarray
    size: np.ndarray  # in bytes, which also suits scripts that have no spaces
    unusual_size: np.ndarray


SHAPES = len(Shapes._fields)


def sentence_shapes(features: Features, lengths: np.ndarray) -> np.ndarray:
    """[sentences, SHAPES]"""
    place = np.arange(len(lengths))
    is_subject = place == 0
    is_full = lengths > 8
    size = np.log(features.sentence_bytes()) - 4
    words = features.words[0]
    subject = words[1 : min(lengths[0], SUBJECT_WORDS), None]
    echoes = np.add.reduceat((words == subject).any(0), features.word_starts, dtype=float)
    shapes = Shapes(
        is_subject=is_subject,
        subject_length=is_subject * np.log(lengths),
        nearness_to_start=1 / (1 + place),
        distance_from_start=np.log1p(place) / 3,
        share_of_the_way=place / len(place),
        length=np.log(lengths),
        is_label=lengths <= 3,
        is_short=lengths <= 6,
        is_long=lengths > 40,
        earliness_among_full_sentences=is_full / np.maximum(1, is_full.cumsum() - is_full[0]),
        echo_of_subject=np.minimum(1, echoes / lengths[0]) * ~is_subject,
        size=2 * size,
        unusual_size=size**2,
    )
    return np.array(shapes).T


def lure_damping(features: Features) -> np.ndarray:
    """What each sentence's summed weights are divided by, so that length alone does not win."""
    return np.sqrt(features.sentence_bytes() + 10)
