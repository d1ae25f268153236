"""Each cluster's share of the information, and Bell and McCaffrey's (CR2) correction of its score.

A fit bends towards a cluster in proportion to that share H, so the cluster's score is too small by (I - H)^½.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from ogive.common.arrays import Floats, Ints, sums_by
from ogive.compute import Source
from ogive.compute.tally import distinct
from ogive.fitting.families import Weights
from ogive.fitting.families.parameter_layout import Layout
from ogive.fitting.products import predictor_variances, weighted_gram
from ogive.fitting.sample.blocks import Block
from ogive.fitting.variance.satterthwaite import Shares
from ogive.formulas.encoding.cases import CLUSTER

# So many clusters, with so many numbers in their shares, are taken one by one. The rest count as equal.
_MOST_CLUSTERS, _MOST_NUMBERS = 1000, 25_000_000
# Among more clusters than that, one stands out if its leverage exceeds twice the mean by this much.
_STANDS_OUT = 0.02
# An eigenvalue this near 1 says that no other cluster informs its direction.
ALONE = 1 - 1e-4
# From this width, or with this many rows for each cluster, a product for each cluster beats one padded batch.
_WIDE, _LONG = 64, 400

Information = Callable[[Block], Weights]


@dataclass(frozen=True)
class ClusterShares:
    """The shares of the clusters in `separate`, followed by one for all the others, if there are any."""

    separate: Ints
    shares: Shares
    confined: Floats

    def corrected(self, scores: Floats) -> Floats:
        """Whitened scores, one row for each cluster, times (I - H)^-½."""
        factors, count = self.shares.matrices((1 - self.shares.values) ** -0.5), len(self.separate)
        result = scores @ factors[-1] if len(factors) > count else scores.copy()
        result[self.separate] = (factors[:count] @ scores[self.separate, :, None])[..., 0]
        return result


def _leverages(layout: Layout, information: Information, bread: Floats, block: Block) -> tuple[Ints, Floats]:
    variances = predictor_variances(layout, block, bread)
    traces = sum((1 if a == b else 2) * weights * variances[a, b] for (a, b), weights in information(block).items())
    present, codes = distinct(block.cases.values[CLUSTER])
    return present.astype(np.intp), sums_by(codes, block.weighted(np.asarray(traces)), len(present))


def _padded_grams(layout: Layout, block: Block, weights: Weights, rows: Ints, sizes: Ints) -> Floats:
    """X'WX for runs of rows of the given sizes, in one batched product over pieces of equal length."""
    length = -(-len(rows) // len(sizes))
    pieces = -(-sizes // length)
    first_pieces = np.cumsum(pieces) - pieces
    places = np.arange(len(rows)) + np.repeat(first_pieces * length - (np.cumsum(sizes) - sizes), sizes)
    sources, is_real = np.zeros(pieces.sum() * length, np.intp), np.zeros(pieces.sum() * length)
    sources[places], is_real[places] = rows, 1
    columns = block.matrix.to_array() * layout.sign[:, None]
    columns = columns.T.take(sources, axis=0).reshape(-1, length, len(columns))
    result = np.zeros((len(sizes), layout.size, layout.size))
    for (a, b), each in weights.items():
        weighted = columns * (block.weighted(each)[sources] * is_real).reshape(-1, length, 1)
        grams = np.add.reduceat(weighted.swapaxes(1, 2) @ columns, first_pieces)
        for first, second in {(a, b), (b, a)}:
            result[:, layout.index[first][:, None], layout.index[second]] += grams
    return result


def _informations(layout: Layout, information: Information, positions: Ints, block: Block) -> tuple[Ints, Floats]:
    """The information of each cluster that has a position, and those positions."""
    own = positions[block.cases.values[CLUSTER]]
    rows = np.argsort(own, kind="stable")[np.count_nonzero(own < 0) :]
    present, sizes = np.unique(own[rows], return_counts=True)
    if not len(rows):
        return present, np.zeros((0, layout.size, layout.size))
    weights = information(block)
    if block.matrix.width < _WIDE and len(rows) < _LONG * len(sizes):
        return present, _padded_grams(layout, block, weights, rows, sizes)
    runs = np.split(rows, np.cumsum(sizes)[:-1])
    grams = (
        weighted_gram(layout, block.take(run), {pair: each[run] for pair, each in weights.items()}) for run in runs
    )
    return present, np.array(list(grams))


def _choose(leverages: Floats, size: int) -> Ints:
    """The clusters to take one by one."""
    count = np.count_nonzero(leverages)
    least = 0 if count <= _MOST_CLUSTERS else _STANDS_OUT + 2 * size / count
    chosen = np.flatnonzero(leverages > least)
    most = min(_MOST_CLUSTERS, _MOST_NUMBERS // size**2)
    return np.sort(chosen[np.argsort(-leverages[chosen], kind="stable")[:most]])


def _silent_directions(scores: Floats, clusters: int) -> Floats:
    """The directions in which every cluster's score is zero, unless the want of clusters explains them."""
    values, vectors = np.linalg.eigh(scores.T @ scores)
    silent = values < 1e-12 * values.max()
    return vectors[:, silent] if np.count_nonzero(~silent) < clusters - 1 else vectors[:, :0]


def pooled_shares(matrices: Floats, counts: Floats, rest: float) -> tuple[Shares, Floats]:
    """Shares for `counts` units each, and one for the `rest`; and the directions that one alone informs."""
    if rest > 0:
        remainder = np.eye(matrices.shape[1]) - np.tensordot(counts, matrices, 1)
        matrices, counts = np.concatenate([matrices, [remainder / rest]]), np.r_[counts, rest]
    values, vectors = np.linalg.eigh(matrices)
    alone = values > ALONE
    shares = Shares(values=np.where(alone, 0, np.maximum(values, 0)), vectors=vectors, counts=counts)
    return shares, vectors.swapaxes(1, 2)[alone].T


def cluster_shares(
    blocks: Source[Block], layout: Layout, information: Information, bread: Floats, scores: Floats
) -> ClusterShares | None:
    """The shares, given a root of the inverse information and each cluster's whitened score.

    None if the clusters are many and none stands out, so that the correction would be next to nothing.
    """
    count, size = scores.shape
    separate: Ints = np.arange(count)
    clusters, left_out = count, np.zeros(0)
    if not size:
        return None
    if count > min(_MOST_CLUSTERS, _MOST_NUMBERS // size**2):
        leverages = np.zeros(count)
        for present, found in blocks.map(partial(_leverages, layout, information, bread)):
            leverages[present] += found
        separate, clusters = _choose(leverages, size), int(np.count_nonzero(leverages))
        left_out = np.delete(leverages, separate)
    could_be_alone = left_out.max(initial=0) > ALONE
    if not len(separate) and not could_be_alone:
        return None
    positions = np.full(count, -1, np.int16)
    positions[separate] = np.arange(len(separate))
    matrices = np.zeros((len(separate), len(bread), len(bread)))
    for present, found in blocks.map(partial(_informations, layout, information, positions)):
        matrices[present] += found
    shares, confined = pooled_shares(bread.T @ matrices @ bread, np.ones(len(separate)), clusters - len(separate))
    if could_be_alone:
        confined = max(confined, _silent_directions(scores, clusters), key=np.size)
    return ClusterShares(separate, shares, confined)
