"""The training loop of the neural few-shot methods."""

from collections.abc import Sequence

import torch
from sklearn.metrics import f1_score

from lurelens.data.examples import Example
from lurelens.progress import track
from lurelens.train.fewshot.distill import Distill
from lurelens.train.fewshot.duallm import DualLM
from lurelens.train.fewshot.finetune import FineTune
from lurelens.train.fewshot.head import HeadOnly
from lurelens.train.fewshot.network import RATIONALE_TOKENS, Classifier, ClassifierInput, batches
from lurelens.train.fewshot.options import FewShotOptions
from lurelens.train.fewshot.warp import Warp
from lurelens.train.pretrained import best_device

NETWORKS: dict[str, type[Classifier]] = {
    "duallm": DualLM,
    "head": HeadOnly,
    "finetune": FineTune,
    "warp": Warp,
    "distill": Distill,
}


def macro_f1(examples: Sequence[Example], predicted: Sequence[str | None]) -> float:
    return float(f1_score([example.label for example in examples], predicted, average="macro"))


def build_network(method: str, classes: list[str], options: FewShotOptions) -> Classifier:
    torch.manual_seed(options.seed)
    return NETWORKS[method](classes, options).to(best_device()).eval()  # no dropout, as in WARP


def fit_network(network: Classifier, examples: Sequence[Example], rationales: Sequence[str] = ()) -> None:
    """Train in place. With validation mail, the best epoch is kept.

    A few dozen steps cannot teach a random head, so the head is solved for before them, and again after.
    """
    options = network.options
    inputs = [
        ClassifierInput(
            network.encode(example.sentences),
            network.encode([rationale] if rationale else [], RATIONALE_TOKENS),
            network.classes.index(example.label),
        )
        for example, rationale in zip(examples, rationales or [""] * len(examples), strict=True)
    ]
    parameters = [value for value in network.parameters() if value.requires_grad]
    optimizer = torch.optim.AdamW(parameters, lr=network.learning_rate, weight_decay=0.0, fused=True)
    best_score, best_state = -1.0, {}
    torch.manual_seed(options.seed)
    network.fit_head(inputs)
    for epoch in track(range(network.epochs), "Training"):
        for batch in batches([inputs[index] for index in torch.randperm(len(inputs)).tolist()]):
            network.loss(batch).backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1.0)
            optimizer.step()
            optimizer.zero_grad()
        if options.validation or epoch == network.epochs - 1:
            network.fit_head(inputs)
        if options.validation:
            score = macro_f1(options.validation, network.predict([mail.sentences for mail in options.validation]))
            if score >= best_score:
                best_score, best_state = score, network.trained_state()
    network.load_state_dict(best_state, strict=False)
