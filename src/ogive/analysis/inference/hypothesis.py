"""Linear hypotheses written in the names of the coefficients."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ogive.analysis.inference.contrasts import estimable, method_note
from ogive.analysis.inference.distributions import describe_test, joint_wald_test
from ogive.analysis.inference.estimates import Estimates, Presentation, ResultColumns
from ogive.common.arrays import Floats
from ogive.common.messages import suggestion
from ogive.common.names import Names
from ogive.common.table import Table, one_row
from ogive.common.vocabulary import shown
from ogive.errors import FormulaError, UnsupportedError
from ogive.fitting.abilities import Ability
from ogive.fitting.equation import Equation
from ogive.formulas.syntax.parser import parse
from ogive.formulas.syntax.tree import Call, Chain, Name, Node, Number, Prefix, renamed


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Hypotheses(Table):
    """One row for each hypothesis, with `joint` the test of them all."""

    joint: Table


def _read(text: str, names: Sequence[str]) -> Floats:
    """The weights on the parameters, and last the constant, of left side minus right side."""
    if not isinstance(text, str):
        raise FormulaError('A hypothesis is text, such as "age = 0" or "education[2] = education[3]".')
    # Coefficient names may hold any character, so they are quoted before the text is parsed.
    known = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    pattern = rf"`(?:[^`]|``)*`|(?<![\w.])(?P<name>{known})(?![\w.\[])|(?P<other>[\w.]+\[[^\]]*\])|(?P<equals>==?)"

    def quote(match: re.Match[str]) -> str:
        name = match["name"] or match["other"]
        return "`" + name.replace("`", "``") + "`" if name else "==" if match["equals"] else match[0]

    whole = renamed(parse(re.sub(pattern, quote, text, flags=re.IGNORECASE)), Names(names).spelling)
    sides = whole.operands if isinstance(whole, Chain) and whole.operators == ("==",) else (whole, Number(0, "0"))
    form = _linear(sides[0], names) - _linear(sides[1], names)
    if not form[:-1].any() or not np.isfinite(form).all():
        raise FormulaError(f'The hypothesis "{text}" says nothing about the coefficients. Write it as "a - b = 0".')
    return form


def _linear(node: Node, names: Sequence[str]) -> Floats:
    form = np.zeros(len(names) + 1)
    match node:
        case Number(value):
            form[-1] = value
        case Name(name) if name in names:
            form[names.index(name)] = 1
        case Name(name):
            raise node.place.error(f'There is no coefficient "{name}". {suggestion(name, names)}')
        case Call("", (inner,)) | Prefix("+", inner):
            form = _linear(inner, names)
        case Prefix("-", inner):
            form = -_linear(inner, names)
        case Chain(_, ("+" | "-" | "*" | "/", *_)):
            form = _linear(node.operands[0], names)
            for sign, operand in node.steps():
                other = _linear(operand, names)
                if sign in "+-":
                    form = form + other if sign == "+" else form - other
                elif not other[:-1].any() and (sign == "*" or other[-1]):
                    form = form * other[-1] if sign == "*" else form / other[-1]
                elif sign == "*" and not form[:-1].any():
                    form = other * form[-1]
                else:
                    raise node.place.error(
                        "A hypothesis must be linear: multiply or divide coefficients by numbers only."
                    )
        case _:
            raise node.place.error('A hypothesis is one linear equation in the coefficients, such as "a - 2*b = 0".')
    return form


def hypothesis(equation: Equation, texts: Sequence[str], conf_level: float) -> Hypotheses:
    """Wald tests of each hypothesis, and of all together."""
    equation.require(Ability.ERRORS, "A test")
    if not texts:
        raise FormulaError('Give at least one hypothesis, such as "age = 0".')
    forms = np.array([_read(text, [parameter.name for parameter in equation.parameters]) for text in texts])
    rows = forms[:, :-1]
    if not (known := estimable(equation, rows)).all():
        raise UnsupportedError(
            f'"{texts[int(known.argmin())]}" depends on a redundant column, so the sample cannot test it.'
        )
    values, variance = rows @ equation.estimates + forms[:, -1], equation.variance
    chosen = _independent(forms, texts)
    joint = joint_wald_test(variance, values[chosen], rows[chosen])
    presentation = Presentation(
        title=f"Hypotheses for {equation.subject}",
        columns=ResultColumns(heading=shown("estimate")),
        notes=[
            "The estimate is the left side minus the right. " + method_note(equation, "wald"),
            f"Joint test: {describe_test(joint)}.",
        ],
        remarks={f"joint_{name}": [value] * len(texts) for name, value in joint.items()},
        display={"term": None},
    )
    found = replace(Estimates.of(values, rows, variance, conf_level), keys={"term": texts}, presentation=presentation)
    return Hypotheses(**vars(found.table()), joint=Table(one_row(joint), "Joint Wald test"))


def _independent(forms: Floats, texts: Sequence[str]) -> list[int]:
    """The hypotheses that do not follow from earlier ones."""
    scaled = forms / np.where(forms.any(axis=0), np.abs(forms).max(axis=0), 1)
    chosen: list[int] = []
    for position, text in enumerate(texts):
        trial = scaled[[*chosen, position]]
        if np.linalg.matrix_rank(trial[:, :-1]) > len(chosen):
            chosen.append(position)
        elif np.linalg.matrix_rank(trial) > len(chosen):
            raise FormulaError(f'"{text}" contradicts the hypotheses before it. Test them separately.')
    return chosen
