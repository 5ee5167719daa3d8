"""A selector's judge, fitted on the scores of mail whose source or sender its network had not seen."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from lurelens.errors import LurelensError
from lurelens.judge.combiner import Combiner
from lurelens.progress import tell
from lurelens.train.calibrate import calibrate
from lurelens.train.phrases.held_out import choose_held_out, describe
from lurelens.train.phrases.run import held_out_results
from lurelens.train.selector.inputs import to_inputs
from lurelens.train.selector.trainer import Trainer
from lurelens.train.weighting import assign_folds, labels_of

# One sentence tells less than a whole mail, so more honest mail may be flagged than under the phrase model.
LENIENCY = 1.5


def fit_judge(trainer: Trainer, checkpoint: Path) -> tuple[Combiner, dict[str, str]]:
    """The judge, and the card's sections on it."""
    examples, options = trainer.examples, trainer.options
    rows, folds = choose_held_out(examples, options.seed), assign_folds(examples, options.folds)
    if np.bincount(labels_of(examples)[rows], minlength=2).min() < options.folds:
        raise LurelensError(f"{options.folds} folds need as many mails of each label, besides the written ones")
    whole_mails = replace(options, sentences=max(len(example.sentences) for example in examples))
    scores = np.zeros(len(rows))
    for fold in np.unique(folds[rows]):
        tell(f"leaving out fold {fold + 1} of {options.folds}")
        network = trainer.fit(folds != fold, checkpoint=checkpoint.with_suffix(f".fold-{fold}.pt"))
        held_out = [examples[row] for row in rows[folds[rows] == fold]]
        scores[folds[rows] == fold], _ = network.predict(to_inputs(held_out, network.encoder, whole_mails))
    mail = describe([examples[row] for row in rows], scores, None)
    combiner = calibrate(mail, LENIENCY)
    return combiner, held_out_results(mail, combiner)
