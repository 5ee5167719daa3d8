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


def sentence_shapes(features: Features) -> np.ndarray:
    """[sentences, SHAPES]"""
    mails, lengths = features.mail_sentences, features.sentence_lengths()
    place = mails.places()
    is_subject = place == 0
    is_full = lengths > 8
    full_so_far = is_full.cumsum()
    size = np.log(features.sentence_bytes.sizes) - 4
    shapes = Shapes(
        is_subject=is_subject,
        subject_length=is_subject * np.log(lengths),
        nearness_to_start=1 / (1 + place),
        distance_from_start=np.log1p(place) / 3,
        share_of_the_way=place / mails.spread(mails.sizes),
        length=np.log(lengths),
        is_label=lengths <= 3,
        is_short=lengths <= 6,
        is_long=lengths > 40,
        earliness_among_full_sentences=is_full / np.maximum(1, full_so_far - mails.spread(full_so_far[mails.starts])),
        echo_of_subject=_echo_of_subject(features) * ~is_subject,
        size=2 * size,
        unusual_size=size**2,
    )
    return np.array(shapes).T


def _echo_of_subject(features: Features) -> np.ndarray:
    subject_lengths = features.sentence_lengths()[features.mail_sentences.starts]
    mails = (features.words[0, words] for words in features.mail_words.slices())
    is_echo = [
        (words == words[1 : min(length, SUBJECT_WORDS), None]).any(0)
        for words, length in zip(mails, subject_lengths.tolist(), strict=True)
    ]
    echoes = features.sentence_words.sums(np.concatenate(is_echo))
    return np.minimum(1, echoes / features.mail_sentences.spread(subject_lengths))


def lure_damping(features: Features) -> np.ndarray:
    """What each sentence's summed weights are divided by, so that length alone does not win."""
    return np.sqrt(features.sentence_bytes.sizes + 10)
