"""`train --method phrases`, from examples to a model folder."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from lurelens.data.examples import Example, check_both_classes
from lurelens.data.lures import read_lures
from lurelens.errors import LurelensError
from lurelens.model.folder import Settings, write_folder
from lurelens.progress import track
from lurelens.train.card import write_card
from lurelens.train.phrases.calibrate import Calibration, calibrate
from lurelens.train.phrases.data import FOLDS, assign_folds, labels_of, with_lures
from lurelens.train.phrases.fit import Fitter
from lurelens.train.written import SOURCE as WRITTEN
from lurelens.train.written import written_examples

LEAST_PER_LABEL = 20


def train_phrases(
    examples: Sequence[Example], out: Path, *, seed: int = 0, lures: Path | None = None, written: bool = True
) -> None:
    check_both_classes(examples)
    if np.bincount(labels_of(examples)).min() < LEAST_PER_LABEL:
        raise LurelensError(f"this method needs {LEAST_PER_LABEL} mails of each label; for fewer, see `lurelens adapt`")
    examples = with_lures(examples, read_lures(lures) if lures else {}) + (written_examples() if written else [])
    fitter = Fitter(examples, seed)
    held_out, whole, passage = score_out_of_fold(fitter)
    calibration = calibrate(held_out, whole, passage)
    model = fitter.fit(np.ones(len(examples), bool))
    parameters = replace(model.parameters, stretch_bias=model.parameters.stretch_bias + calibration.passage_shift)
    combiner = asdict(calibration.combiner)
    training = {"seed": seed, "lure labels": sum(bool(example.columns.get("lures")) for example in examples)}
    settings = Settings(
        out.resolve().name,
        "phrases",
        "phrases",
        options={"training": training, "parameters": asdict(parameters)},
        thresholds=combiner.pop("thresholds"),
        combiner=combiner,
    )
    write_folder(out, settings, model.files(), write_card(settings, examples, _card_sections(held_out, calibration)))


def score_out_of_fold(fitter: Fitter) -> tuple[list[Example], np.ndarray, np.ndarray]:
    """The examples that can be held out, with their whole and passage scores from a model fitted without their fold."""
    folds = assign_folds(fitter.examples)
    held_out: list[Example] = []
    scores: list[tuple[float, float]] = []
    for fold in track(range(FOLDS), "Leaving sources out"):
        model = fitter.fit(folds != fold)
        examples = [fitter.examples[row] for row in np.flatnonzero(folds == fold).tolist()]
        held_out += examples
        scores += (model.scores(example.sentences) for example in examples)
    whole, passage = np.array(scores).T
    return held_out, whole, passage


def _card_sections(held_out: Sequence[Example], calibration: Calibration) -> dict[str, str]:
    labels = labels_of(held_out)
    rows = [
        f"| `{verdict}` or worse | {threshold} | {np.mean(calibration.scores[labels] >= threshold):.1%} "
        f"| {np.mean(calibration.scores[~labels] >= threshold):.1%} |"
        for verdict, threshold in calibration.combiner.thresholds.items()
        if verdict != "text_only"
    ]
    return {
        "Held-out results": f"Each of {len(held_out):,} mails was scored by a model fitted without its source "
        "(or, in data with few sources, without its fold). "
        "The thresholds were chosen on these scores, of recent real and template mail; the table counts all.\n\n"
        "| Verdict | From score | Phishing caught | Honest mail flagged |\n|---|--:|--:|--:|\n" + "\n".join(rows),
        "Privacy": "The model stores no words: only weights of hashed phrases that occur in several mails. "
        "Addresses, URLs and digits are masked before hashing.",
        "Labels": f"The mail of the source `{WRITTEN}`, with its lures and kinds, is model-written. "
        "The lure sentences and kinds behind the bundled model are model-labelled.",
    }
