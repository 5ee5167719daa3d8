"""From labelled mail to a few-shot model folder."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from lurelens.train.fewshot.export import export_classifier, export_encoder
from lurelens.train.fewshot.linear import RECIPES, fit_linear
from lurelens.train.fewshot.loop import build_network, fit_network, macro_f1
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.fewshot.rationales import collect_rationales
from lurelens.train.fewshot.shots import check_validation, choose_harmful, draw_examples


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
    trained = (_train_linear if method in RECIPES else _train_network)(method, drawn, classes, options)
    training = {"harmful classes": ", ".join(harmful), "seed": options.seed, **trained.facts}
    runtime_options = {"harmful": harmful, "margin": MARGIN, **trained.options, "training": training}
    settings = Settings(out.resolve().name, method, trained.runtime, classes, runtime_options)
    write_folder(out, with_default_judge(settings), trained.files, write_card(settings, drawn))
    tell(f"trained {trained.facts['trained parameters']:,} parameters on {len(drawn)} mails with {method}")
    if options.validation:
        model = open_folder(out).load_text_model()
        predicted = [model.judge([mail.sentences])[0].category for mail in track(options.validation, "Validating")]
        tell(f"macro F1 on {len(predicted)} validation mails: {macro_f1(options.validation, predicted):.1%}")


def _train_linear(method: str, drawn: list[Example], classes: list[str], options: FewShotOptions) -> Trained:
    recipe = RECIPES[method]
    if options.encoder:
        recipe = replace(recipe, encoders={options.encoder: 1 - recipe.characters})
    encoders = [export_encoder(name) for name in recipe.encoders]
    fitted = fit_linear(recipe, [EncoderView(*encoder) for encoder in encoders], drawn, classes)
    files = fitted.files()
    for number, (graph, tokeniser) in enumerate(encoders):
        files.update(zip(encoder_files(number), (graph, tokeniser.encode()), strict=True))
    facts = {
        "encoder": ", ".join(map(public_name, recipe.encoders)),
        "trained parameters": fitted.trained_parameters(),
    }
    return Trained("linear", files, {"encoders": len(encoders), "opening": recipe.opening}, facts)


def _train_network(method: str, drawn: list[Example], classes: list[str], options: FewShotOptions) -> Trained:
    network = build_network(method, classes, options)  # first, so that a wrong name costs no rationales
    facts = {
        "encoder": public_name(network.encoder_name),
        "trained parameters": network.trained_parameters(),
        "epochs": network.epochs,
        **{name: getattr(options, name) for name in network.settings},
    }
    rationales = []
    if network.uses_rationales and options.rationales:
        rationales = collect_rationales(drawn, classes, options.rationales)
        facts["rationales"] = public_name(options.rationales.model or "the data's own")
    fit_network(network, drawn, rationales)
    return Trained("transformer", export_classifier(network), {"max_tokens": options.max_tokens}, facts)
