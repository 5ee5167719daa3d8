"""`train --method phrases`, from examples to a model folder."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from lurelens.data.examples import Example, check_both_classes
from lurelens.data.lures import read_lures
from lurelens.errors import LurelensError
from lurelens.judge.combiner import Combiner
from lurelens.model.folder import Settings, write_folder
from lurelens.signals.codes import Finding
from lurelens.train.calibrate import HeldOut, calibrate
from lurelens.train.card import public_name, write_card
from lurelens.train.checkpoints import remove_checkpoints
from lurelens.train.phrases import held_out
from lurelens.train.phrases.fit import Fitter
from lurelens.train.reader.options import ReaderOptions
from lurelens.train.weighting import labels_of, with_lures
from lurelens.train.written import SOURCE as WRITTEN
from lurelens.train.written import written_examples

LEAST_PER_LABEL = 20


def train_phrases(
    examples: Sequence[Example],
    out: Path,
    *,
    seed: int = 0,
    lures: Path | None = None,
    written: bool = True,
    reader: ReaderOptions | None = None,
) -> None:
    check_both_classes(examples)
    if np.bincount(labels_of(examples)).min() < LEAST_PER_LABEL:
        raise LurelensError(f"this method needs {LEAST_PER_LABEL} mails of each label; for fewer, see `lurelens adapt`")
    examples = with_lures(examples, read_lures(lures) if lures else {}) + (written_examples() if written else [])
    everything = np.ones(len(examples), bool)
    rows = held_out.choose_held_out(examples, seed)
    fitter = Fitter(examples, seed)
    whole, passage, places = held_out.phrase_scores(fitter, rows)
    shift = held_out.passage_shift(passage, labels_of(examples)[rows])
    model = fitter.fit(everything)
    parameters = replace(model.parameters, stretch_bias=model.parameters.stretch_bias + shift)
    training = {"seed": seed, "lure labels": sum(bool(example.columns.get("lures")) for example in examples)}
    options: dict[str, Any] = {"training": training, "parameters": asdict(parameters)}
    files, read_again = model.files(), None
    if reader:
        from lurelens.train.reader.run import LABELS, ReaderTrainer

        trainer = ReaderTrainer(examples, reader, out)
        focus = [place if counts else None for place, counts in zip(places, passage + shift > whole, strict=True)]
        read_again = held_out.reader_scores(trainer, rows, focus)
        files |= trainer.files(everything, "final")
        options |= {"reader": LABELS, "training": training | asdict(reader) | {"encoder": public_name(reader.encoder)}}
    mail = held_out.describe([examples[row] for row in rows], np.maximum(whole, passage + shift), read_again)
    combiner = calibrate(mail)
    settings = combiner.stored_in(Settings(out.resolve().name, "phrases", "phrases", options=options))
    write_folder(out, settings, files, write_card(settings, examples, _card_sections(mail, combiner)))
    remove_checkpoints(out)


def held_out_verdicts(mail: HeldOut, combiner: Combiner) -> np.ndarray:
    verdicts = []
    for row, codes in enumerate(mail.codes):
        words = combiner.words(mail.text[row], None if mail.reader is None else mail.reader[row])
        weights = combiner.weigh([Finding(code, "") for code in codes])
        verdicts.append(combiner.decide(words, weights, mail.is_text_only[row]).verdict)
    return np.array(verdicts)


def held_out_results(mail: HeldOut, combiner: Combiner) -> dict[str, str]:
    """The card's sections on a fitted judge."""
    verdicts = held_out_verdicts(mail, combiner)
    rows = [
        f"| {'Phishing' if label else 'Honest'} | {kind} | {len(found):,} | {np.mean(found == 'phishing'):.1%} "
        f"| {np.mean(found != 'benign'):.1%} |"
        for label in (True, False)
        for kind in sorted(set(mail.kinds))
        if len(found := verdicts[(mail.labels == label) & np.char.startswith(mail.kinds, kind)])
    ]
    return {
        "Held-out results": "Each mail was scored by models fitted without its source, or for validation mail without "
        "its group. The findings' weights and the thresholds were chosen on these scores, so expect somewhat worse.\n\n"
        "| Label | Mail | Count | `phishing` | Flagged |\n|---|---|--:|--:|--:|\n" + "\n".join(rows),
        "Lists": "The judge also uses lists of sites, from Google's Chrome UX Report (CC BY 4.0), 2factorauth (MIT), "
        "Wikidata through the name-suggestion-index (CC0, BSD-3-Clause) and Sublime Security (MIT). Their notices are "
        "in `lurelens/signals/lists/README.md`.",
    }


def _card_sections(mail: HeldOut, combiner: Combiner) -> dict[str, str]:
    privacy = "The phrases are stored only as the weights of hashes that occur in several mails."
    if combiner.second:
        privacy += " The second reader is cut down from the encoder named above, whose licence holds for it too."
        privacy += " Its vocabulary is a part of that encoder's."
    return held_out_results(mail, combiner) | {
        "Privacy": f"{privacy} Addresses, URLs and digits are masked before training.",
        "Labels": f"The mail of the source `{WRITTEN}`, with its lures, asks and kinds, is model-written. "
        "The lure sentences, asks and kinds behind the bundled model are model-labelled.",
    }
