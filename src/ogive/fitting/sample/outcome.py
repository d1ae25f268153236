"""The outcome's levels in the model's order: which is the event, the base, or the lowest."""

from dataclasses import dataclass
from functools import cached_property

from ogive.common import limits
from ogive.common.arrays import Array, Floats, Ints
from ogive.common.messages import listing, option, quoted
from ogive.compute.tally import Tally
from ogive.errors import DataError
from ogive.fitting.fit_options import Options
from ogive.formulas.encoding.columns import Column, as_number
from ogive.formulas.encoding.variables import Factor
from ogive.formulas.syntax.tree import Name, quote_name

# Each pair is (event, non-event).
_PAIRS = (
    ("yes", "no"),
    ("y", "n"),
    ("true", "false"),
    ("positive", "negative"),
    ("case", "control"),
    ("present", "absent"),
    ("success", "failure"),
)


@dataclass(frozen=True)
class Outcome:
    """The levels' values, with their cases and their weights. A binary outcome's event comes second."""

    meaning: Column
    values: tuple[float, ...]
    counts: Floats
    weights: Floats
    # Whether the data gave counts of events rather than each case's outcome.
    grouped: bool = False

    @cached_property
    def factor(self) -> Factor:
        return Factor(Name(self.name), self.name, self.meaning, self.values)

    @property
    def name(self) -> str:
        return self.meaning.name

    @property
    def labels(self) -> tuple[str, ...]:
        return self.factor.labels

    def describe(self, level: int, name: str = "") -> str:
        """A level in words, such as "relapse = yes", under the outcome's own name unless given another."""
        name = name or self.name
        if self.grouped:
            return name if level else f"no {name}"
        return f"{name} = {self.labels[level]}"

    def codes(self, values: Array) -> Ints:
        """Each value's level."""
        return self.factor.positions(values)


def find_outcome(meaning: Column, tally: Tally, options: Options, grouped: bool) -> Outcome:
    """Order the values in the tally, whose amounts are cases and weights."""
    values, name = tuple(tally.values.tolist()), meaning.name
    found = Outcome(meaning, values, tally.totals[0], tally.totals[1], grouped)
    if len(values) == 1:
        raise DataError(
            f"All {found.counts[0]:,.0f} cases in the analysis sample have "
            f"{found.describe(int(grouped and values[0]))}, so the outcome is constant and there is nothing to model. "
            "Check its coding and the rows selected."
        )
    if len(values) > limits.OUTCOME_LEVELS or _expects_two_levels(options):
        refuse_proportions(found)
    if len(values) > limits.OUTCOME_LEVELS:
        raise DataError(
            f"{name} has {len(values):,} different values, so it is a measurement rather than a set of categories (the "
            f"limit is {limits.OUTCOME_LEVELS}). Make it binary, as in I({quote_name(name)} >= 10), or group it with "
            f"cut({quote_name(name)}, c(...)). {trials_advice(found)}".rstrip()
        )
    if options.family == "binary":
        order = _binary_order(found, options)
    else:
        order = _declared_order(found, options) if options.order else _natural_order(found, options)
    if name in options.reference and options.family != "binary":
        if options.family == "ordinal":
            raise DataError(f"An ordinal outcome has no reference level. Set its order with {option('order')}.")
        base = found.factor.position(options.reference[name])
        order = [base, *(position for position in order if position != base)]
    return Outcome(meaning, tuple(values[each] for each in order), found.counts[order], found.weights[order], grouped)


def refuse_proportions(found: Outcome) -> None:
    """Refuse an outcome whose values are shares of cases rather than categories."""
    low, high = min(found.values), max(found.values)
    if found.meaning.kind == "number" and low >= 0 and high <= 1 and any(value % 1 for value in found.values):
        raise DataError(
            f"{found.name} holds proportions, from {low:.3g} to {high:.3g}, and a model needs the number of cases "
            f"behind each. If that is the column n, write round({quote_name(found.name)} * n) ~ … with "
            f"{option('trials', 'n')}."
        )


def _expects_two_levels(options: Options) -> bool:
    return options.family == "binary" and options.event is None and not options.order


def trials_advice(found: Outcome) -> str:
    """For an outcome that may be a count or a percentage of events."""
    name, values, trials = quote_name(found.name), found.values, option("trials", "n")
    if found.meaning.kind != "number" or values[0] < 0:
        return ""
    if not any(value % 1 for value in values):
        return f"If it counts events out of the trials in a column n, give {trials}."
    return (
        f"If it is a percentage of n cases, write round({name} * n / 100) ~ … with {trials}."
        if values[-1] <= 100
        else ""
    )


def _binary_order(found: Outcome, options: Options) -> list[int]:
    name, labels = found.name, found.labels
    if len(labels) > 2:
        counts = listing((f"{label} ({count:,.0f})" for label, count in zip(labels, found.counts)), most=12)
        level = quoted(labels[-1]) if found.meaning.kind == "text" else found.meaning.code(found.values[-1])
        raise DataError(
            f"{name} has {len(labels)} values: {counts}. Use {option('family', 'ordinal')} if they are ordered, or "
            f"{option('family', 'multinomial')} if not. To model one against the rest, write "
            f"I({quote_name(name)} == {level}); if one is a code for missing, declare it with {option('missing')}. "
            f"{trials_advice(found)}".rstrip()
        )
    if found.grouped and options.event is not None:
        raise DataError(f"{name} counts the events, so {option('event')} does not apply. Leave it out.")
    stated = set()
    if options.event is not None:
        stated.add(found.factor.position(options.event))
    if name in options.reference:
        stated.add(1 - found.factor.position(options.reference[name]))
    if options.order:
        stated.add(_declared_order(found, options)[1])
    if len(stated) > 1:
        raise DataError(f"The options disagree on which level of {name} is the event. Give only {option('event')}.")
    event = stated.pop() if stated else _usual_event(found)
    return [1 - event, event]


def _usual_event(found: Outcome) -> int:
    # A label may repeat its code, as in "1. Yes".
    words = [label.strip().casefold().lstrip("0123456789.:=)[(]- ") for label in found.labels]
    for pair in _PAIRS:
        if set(words) == set(pair):
            return words.index(pair[0])
    numbers = [as_number(found.meaning.code(value)) for value in found.values]
    if numbers[0] is not None and numbers[1] is not None and numbers[0] != numbers[1]:
        return int(numbers[1] > numbers[0])
    raise DataError(
        f"{found.name} is {listing(map(quoted, found.labels), 'or')}. Say which is the event to model: "
        f"{listing((option('event', label) for label in found.labels), 'or')}."
    )


def _declared_order(found: Outcome, options: Options) -> list[int]:
    for level in options.order:
        if found.meaning.find(level) not in found.values:
            raise DataError(
                f'{option("order")} lists "{level}", but no case in the analysis sample has that {found.name}, and an '
                f"empty category cannot be modelled. "
                f"The levels present are {listing(map(quoted, found.labels), most=20)}."
            )
    order = [found.factor.position(level) for level in options.order]
    if len(set(order)) < len(order):
        raise DataError(
            f"{option('order')} lists a level of {found.name} twice. List each once, from lowest to highest."
        )
    if omitted := [label for position, label in enumerate(found.labels) if position not in order]:
        raise DataError(
            f"{option('order')} omits {listing(map(quoted, omitted))}, which {found.name} has. List every level, "
            f"or leave those cases out with {option('where')}."
        )
    return order


def _natural_order(found: Outcome, options: Options) -> list[int]:
    in_words = any(as_number(found.meaning.code(value)) is None for value in found.values)
    if options.family == "ordinal" and in_words and not found.meaning.ordered:
        raise DataError(
            f"{found.name} is text, so its order is unknown. List the levels from lowest to highest, by "
            f"rearranging {option('order', list(found.labels))}."
        )
    return list(range(len(found.values)))
