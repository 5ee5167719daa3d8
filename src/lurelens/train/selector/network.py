"""An encoder and a method, joined; and the batches that they read."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from lurelens.model.selector.model import layout, token_counts
from lurelens.train.selector.encoders import SentenceEncoder
from lurelens.train.selector.inputs import SelectorInput
from lurelens.train.selector.segments import Mails


class Batch(NamedTuple):
    mails: Mails
    labels: Tensor
    coverage: Tensor | float = 0.0  # of each sentence, where a method needs it


class SelectorHead(nn.Module):
    """What a method adds to the encoder."""

    needs_coverage = False

    def losses(self, vectors: Tensor, batch: Batch) -> Iterator[Tensor]:
        """One loss per optimiser step of a training iteration."""
        raise NotImplementedError

    def infer(self, vectors: Tensor, mails: Mails) -> tuple[Tensor, Tensor]:
        """Each mail's log-odds of phishing, and each sentence's weight."""
        raise NotImplementedError

    def forward(
        self,
        vectors: Tensor,
        mail: Tensor,
        position: Tensor,
        counts: Tensor,
        tokens: Tensor,
        prior: Tensor | None = None,
    ) -> tuple[Tensor, Tensor]:
        return self.infer(vectors, Mails(mail, position, counts, tokens, prior))


class SelectorNetwork(nn.Module):
    def __init__(self, encoder: SentenceEncoder, head: SelectorHead) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head

    def encode(self, inputs: Sequence[SelectorInput]) -> tuple[Tensor, Batch]:
        device = next(self.parameters()).device

        def tensors(arrays: dict[str, np.ndarray]) -> dict[str, Tensor]:
            return {name: torch.from_numpy(array).to(device) for name, array in arrays.items()}

        rows = [row for mail in inputs for row in mail.rows]
        sentences = self.encoder.collate(rows)
        places = layout([len(mail.rows) for mail in inputs]) | {"tokens": token_counts(sentences)}
        if priors := [mail.prior for mail in inputs if mail.prior is not None]:
            places["prior"] = np.concatenate(priors)
        batch = Batch(Mails(**tensors(places)), torch.tensor([mail.label for mail in inputs], device=device))
        if self.training and self.head.needs_coverage:
            batch = batch._replace(coverage=batch.mails.coverage(self.encoder.word_sums(rows)))
        return self.encoder(**tensors(sentences)), batch

    @torch.no_grad()
    def predict(self, inputs: Sequence[SelectorInput], batch_size: int = 64) -> tuple[np.ndarray, list[np.ndarray]]:
        """The log-odds of each mail, and the weights of its sentences."""
        self.eval()
        logits, weights = [], []
        for start in range(0, len(inputs), batch_size):
            vectors, batch = self.encode(inputs[start : start + batch_size])
            logit, weight = self.head.infer(vectors, batch.mails)
            logits.append(logit.cpu().numpy())
            weights += np.split(weight.cpu().numpy(), batch.mails.counts.cumsum(0)[:-1].tolist())
        return np.concatenate(logits), weights
