"""The base level in which to search a penalised likelihood, which is the same in every base.

A peak can hold a far-out case between its own level and another. If neither is the base, their two slopes must agree
to many digits, and the information is nearly singular. With the case's own level as the base, one slope is near 0.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ogive.common.arrays import Floats, Ints
from ogive.compute import Source
from ogive.fitting.sample.blocks import Block
from ogive.fitting.solver.separation import typical_sizes

# A case is far out if it lies so many typical sizes from 0.
_FAR_OUT = 1e4


def _farthest(sizes: Floats, block: Block) -> tuple[float, int]:
    # An offset is measured against the base, so with one there is no choice.
    if block.offset is not None:
        return 0.0, 0
    squares = block.matrix.squared().times(sizes[None] ** -2.0)[0]
    return float(np.sqrt(squares.max())), int(block.outcome[squares.argmax()])


def best_base(blocks: Source[Block]) -> int:
    """The level of the farthest case if it is far out, and otherwise 0."""
    distance, level = max(blocks.map(partial(_farthest, typical_sizes(blocks))))
    return level if distance > _FAR_OUT else 0


def recoded(codes: Ints, block: Block) -> Block:
    """The block with new codes for its outcome's levels."""
    return replace(block, outcome=codes[block.outcome].astype(block.outcome.dtype))
