"""The one training loop of all sentence selectors, with a checkpoint after each epoch."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lurelens.progress import tell, track
from lurelens.train.checkpoints import save_checkpoint
from lurelens.train.pretrained import best_device
from lurelens.train.selector.inputs import SelectorInput, draw_epoch
from lurelens.train.selector.network import SelectorNetwork
from lurelens.train.selector.options import Options

WARM_UP = 0.03


def fit(
    network: SelectorNetwork,
    inputs: Sequence[SelectorInput],
    options: Options,
    validation: Sequence[SelectorInput] = (),
    checkpoint: Path | None = None,
    weights: np.ndarray | None = None,
) -> None:
    """Train, keeping the best epoch on `validation`; without it, the last. `weights` are the mails' chances."""
    network.to(best_device())
    groups = [
        {"params": network.encoder.parameters(), "factor": network.encoder.rate_factor},
        {"params": network.head.parameters(), "factor": 1.0},
    ]
    optimiser = torch.optim.Adam(groups, fused=True)
    state: dict[str, Any] = {"epoch": 0, "accuracy": -1.0, "best": None}
    if checkpoint and checkpoint.exists():
        state = torch.load(checkpoint, map_location="cpu", weights_only=True)
        network.load_state_dict(state["network"])
        optimiser.load_state_dict(state["optimiser"])
        tell(f"resuming after epoch {state['epoch']}")
    for epoch in range(state["epoch"], options.epochs):
        # Seeded per epoch, so that a resumed run equals an unbroken one.
        generator = np.random.default_rng((options.seed, epoch))
        torch.manual_seed(int(generator.integers(2**62)))
        loss = _run_epoch(network, optimiser, draw_epoch(inputs, weights, options.splice, generator), options, epoch)
        line = f"epoch {epoch + 1}/{options.epochs}: loss {loss:.4f}"
        if validation:
            logits, _ = network.predict(validation, options.batch_size)
            accuracy = float(np.mean((logits >= 0) == [mail.label for mail in validation]))
            line += f", validation accuracy {accuracy:.2%}"
            if accuracy >= state["accuracy"]:
                state.update(accuracy=accuracy, best=copy.deepcopy(network.state_dict()))
        tell(line)
        if checkpoint:
            state.update(epoch=epoch + 1, network=network.state_dict(), optimiser=optimiser.state_dict())
            save_checkpoint(state, checkpoint)
    if state["best"]:
        network.load_state_dict(state["best"])
    network.cpu().eval()


def _run_epoch(
    network: SelectorNetwork,
    optimiser: torch.optim.Optimizer,
    inputs: Sequence[SelectorInput],
    options: Options,
    epoch: int,
) -> float:
    network.train()
    starts = range(0, len(inputs), options.batch_size)
    total: torch.Tensor | float = 0.0
    for start in track(starts, f"Epoch {epoch + 1}/{options.epochs}"):
        done = (epoch + (start + 1) / len(inputs)) / options.epochs
        schedule = 1.0 if options.form == "printed" else min(done / WARM_UP, 1.02 - done)
        for group in optimiser.param_groups:
            group["lr"] = options.learning_rate * group["factor"] * schedule
        for loss in network.head.losses(*network.encode(inputs[start : start + options.batch_size])):
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            total += loss.detach()
    return float(total) / len(starts)
