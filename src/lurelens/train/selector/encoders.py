"""Sentence encoders: the paper's E1D, and any Hugging Face encoder (its EBERT)."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from lurelens.model.selector.pieces import PieceTokeniser
from lurelens.model.selector.words import GAP, MASKS, UNKNOWN, WordTokeniser, pack_windows, sentence_ends
from lurelens.model.subwords import TOKENISER_FILE, Subwords, pad_rows
from lurelens.train.pretrained import half_precision, load_pretrained
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import segment_max
from lurelens.train.selector.word_vectors import FrozenVectors

EMBEDDING, FILTERS = 150, 150


class SentenceEncoder(nn.Module):
    width: int
    rate_factor = 1.0  # of the learning rate

    def tokenise(self, sentences: Sequence[str]) -> list[np.ndarray]:
        """The ids of each sentence."""
        raise NotImplementedError

    def collate(self, rows: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        """The inputs of `forward` for these tokenised sentences."""
        raise NotImplementedError

    def files(self) -> dict[str, bytes]:
        """What scanning needs to tokenise in the same way."""
        raise NotImplementedError

    def word_vectors(self, words: Tensor) -> Tensor:
        raise NotImplementedError

    @torch.no_grad()
    def word_sums(self, rows: Sequence[np.ndarray]) -> Tensor:
        """The sum of each sentence's word vectors."""
        device = next(self.parameters()).device
        words, places = torch.from_numpy(np.concatenate(rows)).long().to(device).unique(return_inverse=True)
        starts = torch.tensor([0, *map(len, rows[:-1])], device=device).cumsum(0)
        return functional.embedding_bag(places, self.word_vectors(words), starts, mode="sum")


class E1D(SentenceEncoder):
    """Embedding, dropout, a convolution of width 3, and the maximum over the sentence.

    The convolution is linear, so it is applied once per distinct word of a batch and then looked up per token.
    """

    def __init__(
        self, tokeniser: WordTokeniser | PieceTokeniser, vectors: FrozenVectors | int, options: Options
    ) -> None:
        """`vectors` are the words' own, or else the number of words to learn them for."""
        super().__init__()
        self.tokeniser = tokeniser
        self.word_dropout = options.word_dropout
        self.width = FILTERS
        self.embedding = _learnt_vectors(vectors) if isinstance(vectors, int) else vectors
        self.dropout = nn.Dropout(0.2)
        size = self.embedding.embedding_dim
        self.taps = nn.Parameter(torch.randn(3, size, FILTERS) / (3 * size) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(FILTERS))

    def tokenise(self, sentences: Sequence[str]) -> list[np.ndarray]:
        ids = self.tokeniser.ids(sentences)
        ends = sentence_ends(ids).tolist()
        return [ids[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def collate(self, rows: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        ids = np.concatenate(rows)
        if self.training and self.word_dropout:
            ids[(torch.rand(len(ids)).numpy() < self.word_dropout) & (ids >= len(MASKS))] = UNKNOWN
        return pack_windows(ids)

    def files(self) -> dict[str, bytes]:
        return self.tokeniser.files()

    def word_vectors(self, words: Tensor) -> Tensor:
        return self.embedding(words).float()

    def forward(self, words: Tensor, windows: Tensor, sentence: Tensor, lengths: Tensor) -> Tensor:
        vectors = self.dropout(self.word_vectors(words))
        if torch.onnx.is_in_onnx_export():
            before, own, after = ((vectors @ self.taps[tap]).index_select(0, windows[tap]) for tap in range(3))
            pooled = segment_max(before + own + after, sentence, lengths.shape[0])
        else:
            pooled = _pool_with_sparse_gradient(vectors @ self.taps, windows, lengths)
        return (pooled + self.bias).relu()


def _learnt_vectors(words: int) -> nn.Embedding:
    embedding = nn.Embedding(words, EMBEDDING, padding_idx=GAP)
    embedding.weight.data *= 0.05
    return embedding


def _pool_with_sparse_gradient(tables: Tensor, windows: Tensor, lengths: Tensor) -> Tensor:
    """The same maximum. Only one window per sentence and filter has a gradient, so find it first, without any."""
    _, words, filters = tables.shape
    rows = tables.reshape(-1, filters)
    windows = windows + words * torch.arange(3, device=windows.device)[:, None]
    with torch.no_grad():
        responses = functional.embedding_bag(windows.T.contiguous(), rows.detach(), mode="sum")
        tokens = torch.arange(len(responses), device=windows.device)
        best = torch.embedding_bag(responses, tokens, lengths.cumsum(0) - lengths, mode=2)[3]
    return rows.gather(0, windows.index_select(1, best.flatten()).view(-1, filters)).view(3, -1, filters).sum(0)


class Pretrained(SentenceEncoder):
    """A transformer, fine-tuned; a sentence's vector is the mean of its tokens' last states."""

    def __init__(self, options: Options) -> None:
        super().__init__()
        self.rate_factor = options.encoder_rate
        self.transformer, tokenizer = load_pretrained(options.encoder, attn_implementation="eager")
        self.tokeniser = Subwords(tokenizer.backend_tokenizer.to_str())
        self.width = self.transformer.config.hidden_size

    def tokenise(self, sentences: Sequence[str]) -> list[np.ndarray]:
        return self.tokeniser.rows(sentences)

    def collate(self, rows: Sequence[np.ndarray]) -> dict[str, np.ndarray]:
        return pad_rows(rows)

    def files(self) -> dict[str, bytes]:
        return {TOKENISER_FILE: self.tokeniser.definition.encode()}

    def word_vectors(self, words: Tensor) -> Tensor:
        return self.transformer.get_input_embeddings()(words)

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        if torch.onnx.is_in_onnx_export():
            return self._mean_state(ids, mask)
        # In groups of similar length: most sentences are far shorter than the batch's longest.
        lengths, order = mask.sum(1).sort()
        size = 512 if ids.is_cuda else 32
        with half_precision(ids.device):
            groups = [
                self._mean_state(ids[rows, : sizes[-1]], mask[rows, : sizes[-1]])
                for rows, sizes in zip(order.split(size), lengths.cpu().split(size), strict=True)
            ]
        return torch.cat(groups)[order.argsort()].float()

    def _mean_state(self, ids: Tensor, mask: Tensor) -> Tensor:
        states = self.transformer(input_ids=ids, attention_mask=mask).last_hidden_state
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
