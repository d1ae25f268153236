"""The phrases that sentences are made of, in APA style."""

import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from ogive.analysis.effects.reference_grid import Axis
from ogive.common import numerals
from ogive.fitting.equation import Equation
from ogive.formulas.encoding.columns import as_number
from ogive.output.prose.predictors import categories

Row = Mapping[str, Any]

_COUNTED_UNITS = "year|month|week|day|hour|minute|second|point|dollar|euro|pound|gram|kilogram|mile|cigarette"
_SYMBOL_UNITS = "mmHg|mm Hg|mg/dL|mmol/L|g/L|g/dL|kg/m²|kg/m2|kg|mg|g|km|cm|mm|m|mL|bpm|°C|°F"
_UNIT = re.compile(rf"(.+?)(?: \(|,? in )(?:({_COUNTED_UNITS})s|({_SYMBOL_UNITS}))\)?", re.IGNORECASE)

# An amount of exactly no difference.
SAME = "the same"
# From this ratio on, a percentage is hard to read.
AS_MULTIPLE = 10


def sentence(text: str) -> str:
    """Our own opening word in capitals, and a full stop."""
    return f"{text[0].upper()}{text[1:]}."


def paragraph(*sentences: str) -> str:
    """The sentences that are not empty."""
    return " ".join(filter(None, sentences))


def limits(row: Row, conf_level: float, format: numerals.Format) -> str:
    """An interval, "95% CI [1.05, 1.08]", with words for a limit that is lost; empty if the row has neither."""
    if row["conf_low"] is None and row["conf_high"] is None:
        return ""
    low, high = ("not found" if row[name] is None else format(row[name]) for name in ("conf_low", "conf_high"))
    return f"{numerals.level(conf_level)} CI [{low}, {high}]"


def bracketed(*parts: str) -> str:
    """The parts that are not empty, in parentheses after a space."""
    return f" ({inside})" if (inside := ", ".join(filter(None, parts))) else ""


def p_part(row: Row) -> str:
    """The row's p-value, if it has one."""
    return "" if row.get("p_value") is None else numerals.p_phrase(row["p_value"])


def ratio_change(ratio: float) -> str:
    """A ratio as "7% higher", or "12.30 times the", to go before its noun."""
    if ratio >= AS_MULTIPLE:
        return f"{numerals.ratio(ratio)} times the"
    if ratio < 1e-4:
        return "more than 99.99% lower"
    # From the ratio as printed, so that the two cannot differ by rounding.
    change = (Decimal(numerals.ratio(ratio)) - 1) * 100
    return f"{abs(change).normalize():f}% {'higher' if change > 0 else 'lower'}" if change else SAME


def step_of(label: str, size: float) -> str:
    """A step of a number, in the unit that its label names: "additional year of age" for "age (years)"."""
    amount, direction = numerals.brief(abs(size)), "increase" if size > 0 else "decrease"
    if (match := _UNIT.fullmatch(label)) is None:
        return f"{'one' if abs(size) == 1 else amount}-unit {direction} in {label}"
    name, word, symbol = match.groups()
    if word and size == 1:
        return f"additional {word.lower()} of {name}"
    return f"{f'{amount}-{word.lower()}' if word else f'{amount} {symbol}'} {direction} in {name}"


def setting(equation: Equation, axis: Axis, value: float) -> str:
    """A predictor at a value: "sex = male"."""
    return f"{equation.label(axis.name)} = {axis.show(value)}"


def again(equation: Equation, axis: Axis, value: float) -> str:
    """A further value of a predictor that the sentence has already named."""
    shown = axis.show(value)
    is_code = as_number(shown) is not None and categories(equation, axis) is not None
    return setting(equation, axis, value) if is_code else shown
