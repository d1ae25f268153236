"""An equation from published coefficients."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from ogive.common.messages import option, suggestion
from ogive.common.names import Names
from ogive.errors import DataError, FormulaError
from ogive.fitting.equation import Equation
from ogive.fitting.estimators.estimator import Published
from ogive.fitting.estimators.registry import estimator_for
from ogive.fitting.fit_options import Options
from ogive.fitting.sample.outcome import Outcome
from ogive.fitting.variance.covariance import Variance
from ogive.formulas.encoding.columns import Column, as_number, number_text
from ogive.formulas.encoding.dates import as_days
from ogive.formulas.encoding.encoder import INTERCEPT, Encoder
from ogive.formulas.encoding.expressions import Scope, is_condition, reads_date
from ogive.formulas.encoding.learning import make_variables
from ogive.formulas.encoding.transforms import TRANSFORMS
from ogive.formulas.encoding.variables import Factor
from ogive.formulas.syntax.functions import SIGNATURES, SPELLINGS
from ogive.formulas.syntax.parser import parse
from ogive.formulas.syntax.terms import Formula
from ogive.formulas.syntax.tree import Call, Chain, Name, Node, Text, is_call, mentions, unwrapped

_INTERCEPTS = {"(intercept)", "intercept", "const", "constant", "_cons"}
# A variable with its level, if it is a factor.
Part = tuple[Node, str | None]


def _parts(name: str) -> list[Part]:
    parts: list[Part] = []
    for piece in re.findall(r"(?:\[[^\]]*\]|`[^`]*`|[^:])+", name):
        match = re.fullmatch(r"(.+?)\[(.+)\]", piece.strip(), re.DOTALL)
        text, level = (match[1], match[2]) if match else (piece.strip(), None)
        # statsmodels writes a level as [T.male].
        level = level and level.removeprefix("T.")
        written = text.startswith("`") or ("(" in text and text.split("(")[0] in (*SIGNATURES, *SPELLINGS))
        node = unwrapped(parse(text), "factor") if written and level else parse(text) if written else Name(text)
        if any(isinstance(each, Call) and each.function in TRANSFORMS for each in node.walk()):
            raise FormulaError(f"{text} depends on the original sample. Write out its numbers, as in I((age - 50)/10).")
        if is_condition(node) or is_call(node, "factor") or (level and not isinstance(node, Name)):
            if not is_condition(node) or level not in (None, "True", "TRUE"):
                raise FormulaError(f'Write a level as column[level], such as "sex[male]", not as "{name}".')
            node, level = Call("numeric", (node,)), None
        parts.append((node, level))
    if not parts:
        raise FormulaError("Each coefficient needs a name.")
    return parts


def _column(name: str, around: Sequence[Node | None]) -> Column:
    """A column holds numbers, unless a condition compares it with dates."""
    nodes = (node for parent in around if isinstance(parent, Chain) for node in parent.walk())
    texts = [node.value for node in nodes if isinstance(node, Text)]
    is_dated = texts and all(as_days(text) is not None for text in texts) and all(map(reads_date, around))
    return Column(name, "date" if is_dated else "number")


def from_coefficients(
    coefficients: Mapping[str, float], link: str, reference: Mapping[str, object], event: str
) -> Equation:
    """A binary equation. A factor's levels are those that have a coefficient, and its `reference`."""
    options = Options.of({"link": link, "reference": reference})
    if not hasattr(coefficients, "items"):
        raise DataError('Give the coefficients by name: {"(Intercept)": -1.2, "age": 0.04, "sex[male]": 0.3}.')
    values: dict[frozenset[Part], float] = {}
    levels: dict[Node, dict[str, None]] = {}
    order: dict[Node, None] = {}
    for name, given in coefficients.items():
        if (value := as_number(given)) is None or not math.isfinite(value):
            raise DataError(f'The coefficient of "{name}" must be a number, not {given!r}.')
        parts = [] if str(name).casefold() in _INTERCEPTS else _parts(str(name))
        if frozenset(parts) in values or len({node for node, _ in parts}) < len(parts):
            raise DataError(
                f'"{name}" repeats a coefficient or a variable. Give each once, and write a square as I(x^2).'
            )
        values[frozenset(parts)] = value
        for node, level in parts:
            order[node] = None
            if level is not None:
                levels.setdefault(node, {})[level] = None
    if frozenset() not in values:
        raise DataError(f'Probabilities need the intercept. Add "{INTERCEPT}", as 0 if the equation truly has none.')
    columns = {name: _column(name, around) for name, around in mentions(order).items()}
    reference = Names(columns).keyed(reference)
    for name in reference:
        if Name(name) not in levels:
            advice = suggestion(name, (node.columns[0] for node in levels)) or f'Write its levels as "{name}[level]".'
            raise DataError(
                f'{option("reference")} names "{name}", which has no levels among the coefficients. {advice}'
            )
    for node, named in levels.items():
        (name,) = node.columns
        base = reference.get(name, "False" if [level.casefold() for level in named] == ["true"] else None)
        base = number_text(base) if isinstance(base, float) else base
        if base is None or str(base) in named or any((node, None) in key for key in values):
            raise DataError(f"Name the level of {name} that has no coefficient: {option('reference', {name: '...'})}.")
        columns[name] = Column(name, "text", (str(base), *named))
    terms = dict.fromkeys(tuple(node for node in order if node in dict(key)) for key in values if key)
    # With every main effect present, each factor is coded against its reference, as in a published table.
    formula = Formula(Name(event), ()).with_terms({**{(node,): None for node in levels}, **terms})
    scope = Scope(columns)
    positions = {node: tuple(map(float, range(len(named) + 1))) for node, named in levels.items()}
    encoder = Encoder(formula, scope, make_variables(formula, scope, positions))
    keys = [
        frozenset(
            (each.node, each.labels[position] if isinstance(each, Factor) else None)
            for each, position in zip(term.variables, cell)
        )
        for term in encoder.terms
        for cell in term.cells
    ]
    estimates = np.array([values.get(key, 0.0) for key in (frozenset(), *keys)])
    outcome = Outcome(Column(event), (0.0, 1.0), np.zeros(2), np.zeros(2))
    family = estimator_for(options).family(options, outcome.labels)
    return Equation(
        encoder=encoder,
        family=family,
        outcome=outcome,
        options=options,
        estimator=Published(),
        estimates=estimates,
        identified=np.ones(len(estimates), bool),
        variance=Variance.unknown(len(estimates)),
        dependencies=np.zeros((0, len(estimates))),
        caveats=(),
    )
