"""Swapping words for their neighbours, since most languages have little mail to learn from."""

import torch
from torch import Tensor
from torch.nn.functional import normalize

from lurelens.model.reader.inputs import END

NEIGHBOURS = 8
SWITCHED_MAILS, MOST_SWITCHED = 0.35, 0.6  # shares of mails, and of such a mail's words


def nearest_words(vectors: Tensor) -> Tensor:
    """[words, `NEIGHBOURS`]. In a multilingual vocabulary they are mostly translations and other forms."""
    directions = normalize(vectors - vectors.mean(0), dim=1)
    directions[: END + 1] = 0
    return torch.cat([(some @ directions.T).topk(NEIGHBOURS + 1).indices[:, 1:] for some in directions.split(2048)])


def switch_words(ids: Tensor, neighbours: Tensor) -> Tensor:
    is_chosen, share = torch.rand(2, len(ids), 1, device=ids.device)
    is_switched = torch.rand_like(ids, dtype=torch.float) < (is_chosen < SWITCHED_MAILS) * share * MOST_SWITCHED
    return torch.where(is_switched & (ids > END), neighbours[ids, torch.randint_like(ids, NEIGHBOURS)], ids)
