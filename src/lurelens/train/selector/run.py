"""Training one of the paper's methods from mail-level labels, from examples to a model folder."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

from lurelens.data.examples import Example
from lurelens.model.folder import Settings, write_folder
from lurelens.train.card import public_name, write_card
from lurelens.train.checkpoints import checkpoint_path, remove_checkpoints
from lurelens.train.default_judge import with_default_judge
from lurelens.train.selector.export import export_network
from lurelens.train.selector.held_out import fit_judge
from lurelens.train.selector.options import Options
from lurelens.train.selector.trainer import Trainer, with_epochs
from lurelens.train.written import SOURCE as WRITTEN
from lurelens.train.written import written_examples


def train_selector(
    examples: Sequence[Example], out: Path, options: Options, validation: Sequence[Example] = ()
) -> None:
    """`validation` chooses the epoch. With folds it is learnt from instead, and held out in turn to fit the judge."""
    examples = [*examples, *(written_examples() if options.written else ())]
    if options.folds:
        examples += [replace(example, is_validation=True) for example in validation]
        validation = ()
    options = with_epochs(options, len(examples))
    checkpoint = checkpoint_path(out, options, examples)
    trainer = Trainer(examples, options)
    names = {name: public_name(model) for name in ("encoder", "word_vectors") if (model := getattr(options, name))}
    settings = Settings(out.resolve().name, options.method, "selector", options={"training": asdict(options) | names})
    sections = _card_sections(options)
    if options.folds:
        combiner, results = fit_judge(trainer, checkpoint)
        settings, sections = combiner.stored_in(settings), results | sections
    else:
        settings = with_default_judge(settings)
    files = export_network(trainer.fit(validation=validation, checkpoint=checkpoint), options.lure_prior)
    write_folder(out, settings, files, write_card(settings, examples, sections))
    remove_checkpoints(out)


def _card_sections(options: Options) -> dict[str, str]:
    sections = {"Labels": "It learnt from the labels of whole mails. No sentence label entered its training."}
    if options.written:
        sections["Labels"] += f" The mail of the source `{WRITTEN}` is model-written."
    if options.word_vectors:
        sections["Word vectors"] = (
            "They are cut down from the encoder named above, whose licence holds for them too. The vocabulary is a "
            "part of that encoder's. Addresses, URLs and digits are masked before training."
        )
    return sections
