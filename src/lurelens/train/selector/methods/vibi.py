"""VIBI (Bang et al., AAAI 2021): L2X's selector, with a penalty for leaving the uniform prior.

Unlike the authors' text model, the sample is differentiable and the penalty is KL(p ‖ r), as in their paper.
"""

import math
from collections.abc import Iterator

from torch import Tensor

from lurelens.train.selector.methods import l2x
from lurelens.train.selector.network import Batch


class Method(l2x.Method):
    def objectives(self, x: Tensor, batch: Batch) -> Iterator[Tensor]:
        mails = batch.mails
        log_p = mails.log_softmax(self.rank(x, mails))
        divergence = mails.sum(log_p.exp() * log_p) + mails.counts.log()
        penalty = self.options.bottleneck * self.options.selected * divergence.mean()
        yield self.class_loss(x, self.sample(log_p, mails), batch) / math.log(2) + penalty
