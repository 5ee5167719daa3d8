"""ICVH (Nguyen et al., IJCNN 2021), reconstructed from its successor LEAP: a relaxed Bernoulli mask, no penalty."""

from collections.abc import Iterator

from torch import Tensor

from lurelens.train.selector.methods.base import Selection, concrete, mlp
from lurelens.train.selector.network import Batch
from lurelens.train.selector.options import Options
from lurelens.train.selector.segments import Mails


class Method(Selection):
    def __init__(self, width: int, options: Options) -> None:
        super().__init__(width, options)
        self.selector = mlp(width, 300, 300, 1)

    def rank(self, x: Tensor, mails: Mails) -> Tensor:
        return self.selector(x)[:, 0]

    def objectives(self, x: Tensor, batch: Batch) -> Iterator[Tensor]:
        yield self.class_loss(x, concrete(self.rank(x, batch.mails), self.options.temperature), batch)
