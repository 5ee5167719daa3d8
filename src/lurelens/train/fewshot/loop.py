"""The training loop of the neural few-shot methods."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from sklearn.metrics import f1_score

from lurelens.data.examples import Example
from lurelens.progress import track
from lurelens.train.fewshot.distill import Distill
from lurelens.train.fewshot.duallm import DualLM
from lurelens.train.fewshot.finetune import FineTune
from lurelens.train.fewshot.head import HeadOnly
from lurelens.train.fewshot.network import RATIONALE_TOKENS, Classifier, Shot, batches
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.fewshot.warp import Warp
from lurelens.train.pretrained import best_device, half_precision, load_pretrained

NETWORKS: dict[str, Any] = {"duallm": DualLM, "head": HeadOnly, "finetune": FineTune, "warp": Warp, "distill": Distill}
FEWEST_EPOCHS = 3
MOST_VALIDATIONS = 10


def macro_f1(examples: Sequence[Example], predicted: Sequence[str | None]) -> float:
    return float(f1_score([example.label for example in examples], predicted, average="macro"))


def encoder_name(options: FewShotOptions) -> str:
    return options.encoder or NETWORKS[options.method].default_encoder


def build_network(
    classes: list[str], options: FewShotOptions, load: Callable[..., tuple[Any, Any]] = load_pretrained
) -> Classifier:
    torch.manual_seed(options.seed)
    method = NETWORKS[options.method]
    # Fused attention trains more slowly on a CPU, and T5's fails to export.
    model, tokenizer = load(encoder_name(options), kind=method.auto_class, attn_implementation="eager")
    network = method(model, tokenizer, classes, options)
    return network.to(best_device()).eval()  # no dropout, as in WARP


def make_shots(network: Classifier, examples: Sequence[Example], rationales: Sequence[str] = ()) -> list[Shot]:
    return [
        Shot(
            network.encode(example.sentences),
            network.encode([rationale] if rationale else [], RATIONALE_TOKENS),
            network.classes.index(example.label),
        )
        for example, rationale in zip(examples, rationales or [""] * len(examples), strict=True)
    ]


def count_epochs(network: Classifier, shots: list[Shot]) -> int:
    """By default, enough for the method's own number of steps."""
    if not network.default_steps:
        return 0
    if network.options.epochs is not None:
        return network.options.epochs
    return max(FEWEST_EPOCHS, math.ceil(network.default_steps / len(batches(shots))))


def fit_network(network: Classifier, shots: list[Shot]) -> None:
    """Train in place. With validation mail, the best of the epochs that were checked is kept."""
    validation = network.options.validation
    held_out = [network.encode(mail.sentences) for mail in validation]
    weights = network.trained_weights()
    optimizer = torch.optim.Adam(network.parameter_groups(), lr=network.learning_rate, fused=True)
    epochs = count_epochs(network, shots)
    best_score, best_weights = -1.0, {}
    torch.manual_seed(network.options.seed)
    for epochs_left in track(range(epochs)[::-1], "Training"):
        for batch in batches([shots[index] for index in torch.randperm(len(shots)).tolist()]):
            with half_precision(network.device):
                loss = network.loss(batch)
            loss.backward()
            torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
            optimizer.step()
            optimizer.zero_grad()
        if validation and epochs_left % math.ceil(epochs / MOST_VALIDATIONS) == 0:
            network.settle(shots)
            if (score := macro_f1(validation, network.predict(held_out))) >= best_score:
                best_score, best_weights = score, {name: value.detach().clone() for name, value in weights.items()}
    network.load_state_dict(best_weights, strict=False)
    network.settle(shots)
