"""The second reader's network. One pass over a mail gives its score, its lure, its ask and its category."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, gelu, normalize

from lurelens.train.reader.encoder import Encoder

ABSENT = -1e4  # the logit of a padding sentence


class Answers(NamedTuple):
    harm: Tensor  # [mails]
    lure: Tensor  # [mails, sentences]
    ask: Tensor  # [mails, asks]
    category: Tensor  # [mails, categories]


class LureHead(nn.Module):
    """Ranks sentences by their meaning, their place and length, and their likeness to the subject and the mail."""

    centre: Tensor
    scale: Tensor

    def __init__(self, width: int, hidden: int = 128) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.meaning = nn.Linear(width, hidden)
        self.shape = nn.Linear(9, hidden)
        self.rank = nn.Linear(hidden, 1)

    def forward(self, sentences: Tensor, lengths: Tensor) -> Tensor:
        is_present = (lengths > 0).float()
        vectors = (sentences - self.centre) / self.scale * is_present[..., None]
        directions = normalize(vectors, dim=2)
        mail = normalize((vectors * lengths[..., None]).sum(1, keepdim=True), dim=2)
        place = torch.ones_like(lengths).cumsum(1) - 1
        shapes = (
            (directions * directions[:, :1]).sum(2) * (place > 0),
            (directions * mail).sum(2),
            lengths.clamp(min=1).log() - 2.5,
            (place + 1).log() - 1,
            (place == 0).float(),
            place / is_present.sum(1, keepdim=True),
            lengths / lengths.amax(1, keepdim=True),
            (lengths < 8).float(),
            (lengths.cumsum(1) - lengths) / 100,
        )
        # The few shapes would be drowned by the many numbers of a vector.
        hidden = 0.3 * self.meaning(dropout(vectors, 0.4, self.training)) + 2 * self.shape(torch.stack(shapes, 2))
        return self.rank(gelu(hidden))[..., 0] + ABSENT * (1 - is_present)


class ReaderNetwork(nn.Module):
    def __init__(self, encoder: Encoder, asks: int, categories: int) -> None:
        super().__init__()
        self.encoder = encoder
        self.harm = nn.Linear(2 * encoder.width, 1)
        self.lure = LureHead(2 * encoder.width)
        self.ask = nn.Linear(2 * encoder.width, asks)
        self.category = nn.Linear(2 * encoder.width, categories)

    def sentences(self, ids: Tensor, members: Tensor) -> Tensor:
        """The mean of each sentence's states, then that of its words' own vectors."""
        states, words = self.encoder(ids)
        with torch.autocast(ids.device.type, enabled=False):
            return (members / members.sum(2, keepdim=True).clamp(min=1)) @ torch.cat((states, words), 2)

    def forward(self, ids: Tensor, members: Tensor) -> Answers:
        sentences = self.sentences(ids, members)
        with torch.autocast(ids.device.type, enabled=False):
            lengths = members.sum(2, keepdim=True)
            lure = self.lure(sentences, lengths[..., 0])
            states = sentences[..., : self.encoder.width]
            mail = (states * lengths).sum(1) / lengths.sum(1)
            with_lure = torch.cat((mail, (lure.softmax(1).detach()[..., None] * states).sum(1)), 1)
            harm = self.harm(torch.cat((mail, (states + ABSENT * (lengths == 0)).amax(1)), 1))
            return Answers(harm[:, 0], lure, self.ask(with_lure), self.category(with_lure))
