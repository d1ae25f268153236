"""Columns that are added to a design matrix, perhaps in the place of some of its own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ogive.common.arrays import Floats, Ints
from ogive.fitting.sample.blocks import Block


@dataclass(frozen=True)
class Addition:
    """`values` gives `count` rows of numbers for a block. The `dropped` columns of the design make way for them."""

    values: Callable[[Block], Floats]
    count: int = 1
    dropped: Sequence[int] = ()

    def kept(self, width: int) -> Ints:
        return np.delete(np.arange(width), np.array(self.dropped, np.intp))

    def __call__(self, block: Block) -> Block:
        matrix = block.matrix.select(self.kept(block.matrix.width)) if self.dropped else block.matrix
        return replace(block, matrix=matrix.extended(self.values(block)))
