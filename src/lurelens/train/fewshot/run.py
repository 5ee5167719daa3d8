"""From labelled mail to a few-shot model folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from lurelens.data.examples import Example
from lurelens.model.fewshot.linear import encoder_files
from lurelens.model.fewshot.passages import MARGIN
from lurelens.model.fewshot.views import EncoderView
from lurelens.model.folder import Settings, check_destination, open_folder, write_folder
from lurelens.progress import tell, track
from lurelens.train.card import public_name, write_card
from lurelens.train.default_judge import with_default_judge
from lurelens.train.fewshot.blend import OPENINGS, fit_parts
from lurelens.train.fewshot.export import export_classifier, export_encoder
from lurelens.train.fewshot.loop import (
    NETWORKS,
    build_network,
    count_epochs,
    encoder_name,
    fit_network,
    macro_f1,
    make_shots,
)
from lurelens.train.fewshot.options import SETTINGS, FewShotOptions
from lurelens.train.fewshot.rationales import collect_rationales
from lurelens.train.fewshot.shots import check_validation, choose_harmful, draw_examples, draw_unlabelled


@dataclass(frozen=True)
class Trained:
    runtime: str
    files: dict[str, bytes]
    options: dict[str, Any]  # for the runtime
    facts: dict[str, Any]  # for the card


def train_fewshot(examples: Sequence[Example], out: Path, options: FewShotOptions) -> None:
    check_destination(out)
    classes = sorted({example.label for example in examples})
    harmful = choose_harmful(classes, options.harmful)
    drawn = draw_examples(examples, options.shots, options.seed)
    options = replace(options, validation=check_validation(options.validation, drawn))
    method = options.method
    if method in NETWORKS:
        trained = _train_network(drawn, classes, options)
    else:
        unlabelled = draw_unlabelled(examples, [*drawn, *options.validation], options.unlabelled, options.seed)
        trained = _train_linear(drawn, unlabelled, options)
    training = {"harmful classes": ", ".join(harmful), "seed": options.seed, **trained.facts}
    runtime_options = {"harmful": harmful, "margin": MARGIN, **trained.options, "training": training}
    settings = Settings(out.resolve().name, method, trained.runtime, classes, runtime_options)
    write_folder(out, with_default_judge(settings), trained.files, write_card(settings, drawn))
    tell(f"trained {trained.facts['trained parameters']:,} parameters on {len(drawn)} mails with {method}")
    if options.validation:
        model = open_folder(out).load_text_model()
        predicted = [model.judge([mail.sentences])[0].category for mail in track(options.validation, "Validating")]
        tell(f"macro F1 on {len(predicted)} validation mails: {macro_f1(options.validation, predicted):.1%}")


def _train_linear(drawn: list[Example], unlabelled: list[list[str]], options: FewShotOptions) -> Trained:
    exported = cache(lambda recipe: export_encoder(recipe.encoder, recipe.depths))
    parts = fit_parts(drawn, unlabelled, options, lambda recipe: EncoderView(*exported(recipe)))
    files: dict[str, bytes] = {}
    for prefix, (recipe, fitted) in parts.items():
        graph, tokeniser = exported(recipe)
        own = fitted.files() | dict(zip(encoder_files(0), (graph, tokeniser.encode()), strict=True))
        files |= {prefix + name: content for name, content in own.items()}
    facts = {
        "encoder": ", ".join(public_name(recipe.encoder) for recipe, _ in parts.values()),
        "trained parameters": sum(fitted.trained_parameters() for _, fitted in parts.values()),
        "mails used without their labels": sum(fitted.unlabelled for _, fitted in parts.values()),
    }
    return Trained("linear", files, {"encoders": 1, "opening": OPENINGS[options.method]}, facts)


def _train_network(drawn: list[Example], classes: list[str], options: FewShotOptions) -> Trained:
    network = build_network(classes, options)  # first, so that a wrong name costs no rationales
    facts = {"encoder": public_name(encoder_name(options)), "trained parameters": network.trained_parameters()}
    rationales = []
    if network.uses_rationales and options.rationales:
        rationales = collect_rationales(drawn, classes, options.rationales)
        facts["rationales"] = public_name(options.rationales.model or "the data's own")
    shots = make_shots(network, drawn, rationales)
    fit_network(network, shots)
    used = vars(options) | {"epochs": count_epochs(network, shots), "learning_rate": network.learning_rate}
    facts |= {name: used[name] for name, (_, methods) in SETTINGS.items() if options.method in methods and name in used}
    return Trained("transformer", export_classifier(network), {"max_tokens": options.max_tokens}, facts)
