"""One judgement from the class logits of a mail and of its passages, so that padding cannot hide a lure."""

from collections.abc import Callable, Sequence

import numpy as np

from lurelens.model.judgement import Judgement

MARGIN = 0.6  # log-odds; a model folder records the one that it was trained with
FULL_SENTENCE = 120  # bytes. A shorter one has a greeting's or a signature's style, which a few shots take for harm
SOFTENING = 4.0  # of one sentence's log-odds, since the model learnt from whole mails


class PassageJudge:
    """Judges by the whole mail, unless a part of it is more harmful by a margin.

    Without the margin, a long honest mail would be flagged for the unluckiest of its many passages.
    """

    def __init__(self, classes: list[str], harmful: list[str], margin: float) -> None:
        self._classes = classes
        self._harmful = np.isin(classes, harmful)
        self._margin = float(margin)

    def harm(self, logits: np.ndarray) -> np.ndarray:
        """The likeliest harmful class against the likeliest other, so that verdict and category always agree."""
        return logits[..., self._harmful].max(-1) - logits[..., ~self._harmful].max(-1)

    def weigh(self, sentences: Sequence[str], logits: np.ndarray) -> np.ndarray:
        """Each sentence's weight as evidence, from its class logits alone."""
        sizes = np.array([len(sentence.encode(errors="replace")) for sentence in sentences])
        chances = 0.5 + 0.5 * np.tanh(self.harm(logits) / SOFTENING / 2)
        return chances * np.minimum(1, sizes / FULL_SENTENCE)

    def judge(self, score: Callable[[int, int], np.ndarray], passages: int, weights: np.ndarray) -> Judgement:
        """`score(start, stop)` gives the class logits of those passages together."""
        candidates = [score(0, passages)]
        if passages > 1:
            harm = self.harm(np.array([score(index, index + 1) for index in range(passages)]))
            worst = int(harm.argmax())
            for start, stop in ((worst, worst + 1), _heaviest_run(harm)):
                if left_out := passages - (stop - start):
                    # More text is surer evidence, and a part that leaves out little is unlikely to have been padded.
                    margin = self._margin * (1 / np.sqrt(stop - start) + 2 / left_out)
                    candidates.append(score(start, stop) - self._harmful * margin)
        logits = max(candidates, key=lambda candidate: float(self.harm(candidate)))
        return Judgement(float(self.harm(logits)), weights, self._classes[logits.argmax()])


def _heaviest_run(values: np.ndarray) -> tuple[int, int]:
    """The start and stop of the consecutive values with the largest sum."""
    sums = np.concatenate([[0], values.cumsum()])
    stop = int((sums[1:] - np.minimum.accumulate(sums[:-1])).argmax()) + 1
    return int(sums[:stop].argmin()), stop
