"""Many models that each add a few columns to one fit, carried through the same passes over the data.

An addition that changes the fit little needs no information matrix of its own. The fit's, bordered by the added
columns, steers to the new maximum and then to the added parameters' covariance, at the cost of a few products Xb.
Any other addition is refitted alone, which is also what decides separation and redundancy.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import Any

import numpy as np

from ogive.analysis.diagnostics.rao_scott import corrected_test, fourth_powers
from ogive.analysis.inference.distributions import chi_square_tail, wald_test
from ogive.common.arrays import Floats, Ints, Mask
from ogive.common.progress import tracked
from ogive.compute import Source
from ogive.compute.source import add
from ogive.compute.threads import single_threaded_blas
from ogive.errors import ConvergenceError, SeparationError
from ogive.fitting.auxiliary import Addition, refit
from ogive.fitting.basis import Basis
from ogive.fitting.families.parameter_layout import Layout
from ogive.fitting.fit import Fit
from ogive.fitting.linalg import inverse_root
from ogive.fitting.sample.blocks import Block
from ogive.fitting.solver.likelihood import Kernel, Likelihood, Need
from ogive.fitting.solver.search import Optimum, Search, StepRule, ascend, evaluate, solve
from ogive.fitting.variance.covariance import Variance
from ogive.fitting.variance.sandwich import as_columns, score_variance, unit_slopes

NO_ESTIMATE, REDUNDANT = "no finite estimate with the added columns", "already in the model"
# The most added columns, and the most numbers in their roots, that travel together.
_BATCH_COLUMNS, _BATCH_NUMBERS = 32, 20_000_000
# The share of an added column's information that must be its own for it to be steered, and to count at all.
_DISTINCT, _PRESENT = 1e-6, 1e-9


@dataclass(frozen=True)
class Extension:
    """The added parameters, which run one linear predictor after another, and twice the rise in log-likelihood.

    The root of their `variance` has no columns unless it was asked for. `change` is the mean change in probability,
    and that change relative to the mean chance of the less likely outcomes; NaN unless it was asked for.
    `test` is the score test under a design, where the likelihood gives none and Wald's rejects too often.
    """

    estimates: Floats
    variance: Variance
    identified: Mask
    gain: float
    change: tuple[float, float] = (np.nan, np.nan)
    test: dict[str, Any] | None = None


def joint_test(fit: Fit, found: Extension | None) -> dict[str, Any]:
    """The test of all the added parameters: likelihood ratio, or under a design Rao and Scott's score test."""
    if found is None:
        return {"p_value": np.nan, "note": NO_ESTIMATE}
    if found.test is not None:
        return found.test
    known = found.identified
    return wald_test(found.gain, int(known.sum()), None) | ({} if known.any() else {"note": REDUNDANT})


@dataclass(frozen=True)
class _Batch:
    """The fit's model, in the solver's columns, with the columns of several additions side by side."""

    basis: Basis
    additions: Sequence[Addition]
    kernel: Kernel
    # The fit's maximum, with zero for every added parameter.
    point: Floats

    @classmethod
    def of(cls, fit: Fit, additions: Sequence[Addition]) -> "_Batch":
        top = fit.maximum
        layout = top.kernel.layout.extended(sum(each.count for each in additions), fit.family.parallel)
        point = np.r_[top.parameters, np.zeros(layout.size - len(top.parameters))]
        return cls(top.basis, additions, Kernel(fit.family, layout), point)

    def members(self) -> list[Ints]:
        """Each addition's parameters."""
        ends = len(self.basis.kept) + np.cumsum([each.count for each in self.additions])
        return [self.kernel.layout.parameters(range(end - each.count, end)) for each, end in zip(self.additions, ends)]

    def __call__(self, block: Block) -> Block:
        inner, values = self.basis(block), np.concatenate([each.values(block) for each in self.additions])
        return replace(inner, matrix=inner.matrix.extended(values))

    def border(self, block: Block) -> tuple[Floats, Floats]:
        """The gradient, and the added parameters' rows of the information, of a block that has the added columns."""
        family, layout, first = self.kernel.family, self.kernel.layout, len(self.basis.kept)
        equations, width = layout.index.shape
        eta = block.predictors(layout.expand(self.point))
        slope, matrix = family.score(eta, block.outcome)[1], block.matrix.fused()
        values = block.matrix.select(np.arange(first, width)).to_array()
        # A column that all linear predictors share meets each of them with the sum of its weights.
        rows = np.zeros((1 if family.parallel else equations, len(values), equations, width))
        summed = np.zeros_like(eta)
        for (a, b), weights in family.information(eta, block.outcome, slope).items():
            if family.parallel:
                summed[list({a, b})] += weights
            else:
                rows[a, :, b] = rows[b, :, a] = matrix.transposed(values * block.weighted(weights))
        for b in range(equations if family.parallel else 0):
            rows[0, :, b] = matrix.transposed(values * block.weighted(summed[b]))
        gradient = layout.contract(matrix.transposed(block.weighted(slope)))
        return gradient, layout.contract(rows).reshape(-1, layout.size)


def _batches(fit: Fit, additions: Sequence[Addition]) -> Iterator[_Batch]:
    columns = max((each.count for each in additions), default=1)
    size = max(min(_BATCH_COLUMNS // columns, _BATCH_NUMBERS // (len(fit.point) + 1) ** 2), 1)
    return (_Batch.of(fit, additions[start : start + size]) for start in range(0, len(additions), size))


def _own_directions(root: Floats, rows: Floats, members: Ints, least: float) -> Floats:
    """What an addition appends to the root of the fit's inverse information: a column for each direction of its own."""
    size = len(root)
    rows = rows[members - size]
    overlap, own = rows[:, :size] @ root, rows[:, members]
    scale = np.sqrt(np.maximum(own.diagonal(), 1e-300))
    values, vectors = np.linalg.eigh((own - overlap @ overlap.T) / scale / scale[:, None])
    lower = vectors[:, values > least] / np.sqrt(values[values > least]) / scale[:, None]
    directions = np.zeros((rows.shape[1], lower.shape[1]))
    directions[:size], directions[members] = -root @ (overlap.T @ lower), lower
    return directions


def _borders(batches: Sequence[_Batch], block: Block) -> list[tuple[Floats, Floats]]:
    return [batch.border(batch(block)) for batch in batches]


def score_p_values(fit: Fit, additions: Sequence[Addition]) -> Floats:
    """The model-based score test of each addition, all from one pass and no refit."""
    batches, p_values = list(_batches(fit, additions)), []
    for batch, (gradient, rows) in zip(batches, fit.maximum.problem.blocks.total(partial(_borders, batches))):
        for members in batch.members():
            whitened = gradient @ _own_directions(fit.maximum.root, rows, members, _PRESENT)
            p_values.append(chi_square_tail(float(whitened @ whitened), len(whitened)))
    return np.array(p_values)


def _steered(objective: Likelihood, start: Floats, root: Floats, floor: float, cases: float) -> Search[Optimum | None]:
    """Climb within the span of the root; None as soon as its curvature no longer serves."""
    search = ascend(objective, start, StepRule(root), min(1e-13 * cases, 1e-7), floor=floor)
    try:
        request = next(search)
        while request.derivatives is Need.GRADIENT:
            request = search.send((yield request))
    except StopIteration as finished:
        return finished.value if finished.value.converged else None
    return None


def _information_times(kernel: Kernel, points: Floats, vectors: Floats, block: Block) -> Floats:
    """The information at each point times that point's vectors, (points, vectors, parameters)."""
    family, layout = kernel.family, kernel.layout
    at, along = layout.expand(points), layout.expand(vectors)

    def product(tile: Block) -> Floats:
        eta = tile.predictors(at).swapaxes(0, 1).reshape(family.equations, -1)
        outcome = np.tile(tile.outcome, len(points))
        moves = replace(tile, offset=None).predictors(along)
        pushes = np.zeros_like(moves)
        for (a, b), weights in family.information(eta, outcome, family.score(eta, outcome)[1]).items():
            weights = tile.weighted(weights.reshape(len(points), 1, -1))
            for first, second in {(a, b), (b, a)}:
                pushes[:, :, first] += weights * moves[:, :, second]
        return tile.matrix.transposed(pushes.reshape(-1, len(tile)))

    return layout.contract(reduce(add, map(product, block.tiles(along[..., 0].size))).reshape(along.shape))


def _inverse_rows(
    objective: Likelihood, points: dict[int, Floats], roots: dict[int, Floats], members: list[Ints], tolerance: float
) -> dict[int, tuple[Floats, Floats]]:
    """The added parameters' rows of the inverse information at each point, and their own block of it.

    They come by iterative refinement from the steering roots, and a point at which that is slow is left out.
    """
    rows, before = {key: roots[key][members[key]] @ roots[key].T for key in points}, dict.fromkeys(points, 1.0)
    found = {}
    while rows:
        keys = list(rows)
        vectors = np.zeros((len(keys), max(len(rows[key]) for key in keys), objective.kernel.layout.size))
        for own, key in zip(vectors, keys):
            own[: len(rows[key])] = rows[key]
        at = np.array([points[key] for key in keys])
        for key, product in zip(
            keys, objective.blocks.total(partial(_information_times, objective.kernel, at, vectors))
        ):
            guess, root = rows.pop(key), roots[key]
            residual = -product[: len(guess)]
            residual[np.arange(len(guess)), members[key]] += 1
            whitened = residual @ root
            # The error of this form is of the third order, where that of the rows themselves is of the second.
            covariance = guess[:, members[key]] + guess @ residual.T + whitened @ whitened.T
            gap = float(((whitened**2).sum(axis=1) / guess[:, members[key]].diagonal()).max())
            if 0 <= gap <= tolerance:
                found[key] = guess + whitened @ root.T, covariance
            elif 0 <= gap < 0.1 * before[key]:
                rows[key], before[key] = guess + whitened @ root.T, gap
    return found


def _pulls(batch: _Batch, points: list[Floats], rows: list[Floats], make: Callable[[Any], Block], cases: Any) -> Block:
    """A block whose columns are what each case contributes to each added estimate."""
    block, layout, pulls = batch(make(cases)), batch.kernel.layout, []
    for point, own in zip(points, rows):
        slope = batch.kernel.family.score(block.predictors(layout.expand(point)), block.outcome)[1]
        pulls.append(np.einsum("kan,an->kn", replace(block, offset=None).predictors(layout.expand(own)), slope))
    return as_columns(block, np.concatenate(pulls))


def _design_covariances(fit: Fit, batch: _Batch, points: list[Floats], rows: list[Floats]) -> list[Floats]:
    assert fit.sample.survey is not None
    ends = np.cumsum([len(each) for each in rows])
    blocks = fit.sample.cases.derive(partial(_pulls, batch, points, rows, fit.maker))
    whole = score_variance(blocks, Layout.separate(1, int(ends[-1])), unit_slopes, fit.sample.survey)
    return [whole[end - len(each) : end, end - len(each) : end] for each, end in zip(rows, ends)]


def _corrected_tests(fit: Fit, batch: _Batch, gradient: Floats, directions: list[Floats]) -> list[dict[str, Any]]:
    """The score test along each set of directions, with the score's sum as `lean` to give a single one its sign."""
    assert fit.sample.survey is not None
    tests: list[dict[str, Any]] = [{"p_value": np.nan, "note": REDUNDANT} for _ in directions]
    rows = {position: each.T for position, each in enumerate(directions) if each.size}
    if not rows:
        return tests
    sizes, stacked = [len(each) for each in rows.values()], [np.concatenate(list(rows.values()))]
    (whole,) = _design_covariances(fit, batch, [batch.point], stacked)
    scores = fit.sample.cases.derive(partial(_pulls, batch, [batch.point], stacked, fit.maker))
    starts = np.cumsum(sizes) - sizes
    powers = fourth_powers(scores, starts, len(whole), fit.sample.survey)
    for (position, own), start, power in zip(rows.items(), starts, powers):
        score, run = own @ gradient, slice(start, start + len(own))
        tests[position] = corrected_test(score, whole[run, run], power, fit.df) | {"lean": score.sum()}
    return tests


def _exact_root(fit: Fit) -> Floats:
    """The maximum's own root is from one step earlier, which would make a redundant column look slightly new."""
    information = evaluate(fit.likelihood, fit.maximum.parameters, Need.INFORMATION).matrix
    root = None if information is None else inverse_root(information)
    return fit.maximum.root if root is None else root


def design_score_tests(fit: Fit, additions: Sequence[Addition], apart: bool = False) -> list[dict[str, Any]]:
    """Rao and Scott's score test of each addition, or `apart` of each added parameter given the others. No refit."""
    batches, tests = list(_batches(fit, additions)), []
    borders = fit.maximum.problem.blocks.total(partial(_borders, batches)) if batches else []
    root = fit.remembered("exact root", lambda: _exact_root(fit))
    for batch, (gradient, rows) in zip(batches, borders):
        directions = [_own_directions(root, rows, members, _PRESENT) for members in batch.members()]
        if apart:
            directions = [
                own @ own[[member]].T if own.size else own
                for own, members in zip(directions, batch.members())
                for member in members
            ]
        tests += _corrected_tests(fit, batch, gradient, directions)
    return tests


def _differences(kernel: Kernel, both: Floats, block: Block) -> Floats:
    before, after = (kernel.family.probabilities(eta) for eta in block.predictors(kernel.layout.expand(both)))
    return block.sum(np.array([np.abs(after - before).sum(axis=0) / 2, 1 - before.max(axis=0)]))


def _change(fit: Fit, blocks: Source[Block], kernel: Kernel, before: Floats, after: Floats) -> tuple[float, float]:
    change, uncertainty = blocks.total(partial(_differences, kernel, np.array([before, after])))
    return float(change / fit.sample.n), float(change / uncertainty)


def _together(
    fit: Fit, batch: _Batch, errors: bool, measure_below: float, tests: Sequence[dict[str, Any] | None]
) -> dict[int, Extension]:
    """The additions, by position, for which the fit's own curvature serves."""
    top, members = fit.maximum, batch.members()
    objective = Likelihood(top.problem.blocks.derive(batch), batch.kernel, top.problem.rows)
    gradient, rows = objective.blocks.total(batch.border)
    padded = np.pad(top.root, ((0, len(rows)), (0, 0)))
    directions = [_own_directions(top.root, rows, each, _DISTINCT) for each in members]
    roots = {
        key: np.hstack([padded, each]) for key, each in enumerate(directions) if each.shape[1] == len(members[key])
    }
    searches = [
        _steered(objective, batch.point + root @ (gradient @ root), root, top.value - 1, fit.sample.n)
        for root in roots.values()
    ]
    optima = {key: optimum for key, optimum in zip(roots, solve(objective, searches)) if optimum}
    points = {key: optimum.parameters for key, optimum in optima.items()}
    spreads: dict[int, Floats | None] = {key: np.zeros((len(members[key]), 0)) for key in points}
    if errors:
        inverses = _inverse_rows(objective, points, roots, members, 1e-14 if fit.options.has_design else 1e-8)
        covariances = [covariance for _, covariance in inverses.values()]
        if fit.options.has_design and inverses:
            at = [points[key] for key in inverses]
            covariances = _design_covariances(fit, batch, at, [own for own, _ in inverses.values()])
        spreads = {key: _root(each) for key, each in zip(inverses, covariances)}
    found = {}
    for key, root in spreads.items():
        if root is not None:
            gain, known = max(2 * (optima[key].value - top.value), 0.0), np.ones(len(root), bool)
            found[key] = Extension(points[key][members[key]], Variance(root, fit.df), known, gain, test=tests[key])
            if joint_test(fit, found[key])["p_value"] < measure_below:
                change = _change(fit, objective.blocks, batch.kernel, batch.point, points[key])
                found[key] = replace(found[key], change=change)
    return found


def _root(covariance: Floats) -> Floats | None:
    inverse = inverse_root(covariance)
    return None if inverse is None else np.linalg.inv(inverse).T.astype(float)


def alone(
    fit: Fit, addition: Addition, measure_below: float = 0.0, test: dict[str, Any] | None = None
) -> Extension | None:
    """The model with one addition, fitted in full; None if it has no maximum."""
    try:
        again = refit(fit, addition)
    except (SeparationError, ConvergenceError):
        return None
    top = again.maximum
    gain = np.nan if addition.dropped else again.gain(fit)
    found = Extension(again.estimates, again.variance, again.identified, gain, test=test)
    if not joint_test(fit, found)["p_value"] < measure_below:
        return found
    before = np.r_[fit.maximum.lift @ fit.maximum.parameters, np.zeros(len(again.estimates))]
    return replace(
        found, change=_change(fit, top.problem.blocks, top.problem.kernel, before, top.lift @ top.parameters)
    )


def extend(
    fit: Fit, additions: Sequence[Addition], errors: bool = False, measure_below: float = 0.0
) -> list[Extension | None]:
    """Fit the model with each addition in turn; None where that has no maximum.

    `errors` asks for covariances. The change in predictions is measured where the p-value is below `measure_below`.
    """

    def each_fit() -> Iterator[Extension | None]:
        for batch in _batches(fit, additions):
            tests: Sequence[dict[str, Any] | None] = [None] * len(batch.additions)
            if fit.options.has_design:
                tests = design_score_tests(fit, batch.additions)
            # A penalty, and CR2's correction, belong to each larger model as a whole.
            is_apart = fit.maximum.problem.penalised or (errors and fit.variance.is_corrected)
            found = {} if is_apart else _together(fit, batch, errors, measure_below, tests)
            for position, addition in enumerate(batch.additions):
                yield found.get(position) or alone(fit, addition, measure_below, tests[position])

    with single_threaded_blas():
        return list(tracked(each_fit(), len(additions), "model"))
