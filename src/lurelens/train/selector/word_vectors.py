"""Frozen word vectors for E1D, from a multilingual sentence encoder: what is learnt in one language serves others."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from lurelens.data.examples import Example
from lurelens.model.reader.inputs import END, START
from lurelens.model.selector.pieces import PieceTokeniser
from lurelens.model.selector.words import GAP, UNKNOWN
from lurelens.progress import track
from lurelens.train.pretrained import best_device, load_pretrained
from lurelens.train.reader.vocabulary import cut_vocabulary

DIMENSIONS = 192
DEVIATION = 0.4  # of their numbers
_LARGEST_BYTE = 127


class FrozenVectors(nn.Module):
    """A table in 8 bits, with a scale for each row: it is nearly all of a model's size."""

    table: Tensor
    scales: Tensor

    def __init__(self, vectors: Tensor) -> None:
        super().__init__()
        self.embedding_dim = vectors.shape[1]
        scales = vectors.abs().amax(1, keepdim=True).clamp(min=1e-9) / _LARGEST_BYTE
        self.register_buffer("table", (vectors / scales).round().to(torch.int8))
        self.register_buffer("scales", scales)

    def forward(self, words: Tensor) -> Tensor:
        return self.table.index_select(0, words).float() * self.scales.index_select(0, words)


@torch.no_grad()
def word_vectors(name: str, examples: Sequence[Example]) -> tuple[PieceTokeniser, FrozenVectors]:
    """Each piece is read as a sentence by itself: languages meet in an encoder's last layer, and not in its first."""
    encoder, tokeniser = load_pretrained(name)
    definition, kept = cut_vocabulary(tokeniser.backend_tokenizer.to_str(), examples)
    device = best_device()
    encoder.to(device)
    sentences = torch.tensor([(START, piece, END) for piece in kept], device=device)
    batches = track(sentences.split(256), "Reading the vocabulary")
    vectors = _principal(torch.cat([encoder(input_ids=ids).last_hidden_state.mean(1).cpu() for ids in batches]))
    vectors[[GAP, UNKNOWN]] = 0
    return PieceTokeniser(definition), FrozenVectors(vectors)


def _principal(vectors: Tensor) -> Tensor:
    """Their main directions, centred and scaled."""
    vectors = vectors - vectors.mean(0)
    vectors = vectors @ torch.linalg.eigh(vectors.T @ vectors).eigenvectors[:, -DIMENSIONS:]
    return vectors * DEVIATION / vectors.std()
