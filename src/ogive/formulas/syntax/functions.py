"""The functions that a formula may call, and the arguments that each takes."""

from dataclasses import dataclass

from ogive.common.messages import listing, suggestion
from ogive.formulas.syntax.dialects import function_advice
from ogive.formulas.syntax.tree import Call, Node


@dataclass(frozen=True)
class Signature:
    """A function's parameters, of which the first `required` must be given."""

    parameters: tuple[str, ...] = ("x",)
    required: int = 1
    example: str = "x"


ELEMENTARY = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs")
SIGNATURES = {
    **dict.fromkeys(("I", "factor", "numeric", "offset", "center", "scale", "is.na", *ELEMENTARY), Signature()),
    "round": Signature(("x", "digits"), 1, "x, 1"),
    "poly": Signature(("x", "degree", "raw"), 2, "x, 2"),
    "ns": Signature(("x", "df", "knots"), 1, "x, 3"),
    "cut": Signature(("x", "breaks", "labels", "include.lowest", "right"), 2, "x, c(0, 40, 65, Inf)"),
    "cbind": Signature(("events", "failures"), 2, "events, failures"),
}
SPELLINGS = {
    "C": "factor",
    "as.factor": "factor",
    "as.numeric": "numeric",
    "ln": "log",
    "standardize": "scale",
    "np.absolute": "abs",
    **{f"{module}.{name}": name for name in ELEMENTARY for module in ("np", "numpy")},
}


def bind(call: Call) -> dict[str, Node]:
    """The call's arguments by parameter name, or an error if the function or an argument is unknown."""
    if call.function not in SIGNATURES:
        advice = function_advice(call) or suggestion(call.function, SIGNATURES)
        raise call.place.error(f'There is no function "{call.function}".', advice)
    signature = SIGNATURES[call.function]
    usage = f"Write it as {call.function}({signature.example})."
    if len(call.arguments) > len(signature.parameters):
        raise call.arguments[-1].place.error(
            f"{call.function}() has too many arguments.", function_advice(call) or usage
        )
    bound = dict(zip(signature.parameters, call.arguments))
    for key, value in call.keywords:
        if key not in signature.parameters or key in bound:
            raise value.place.error(f'{call.function}() cannot take "{key}" here.', function_advice(call) or usage)
        bound[key] = value
    if (absent := [name for name in signature.parameters[: signature.required] if name not in bound]) or (
        not call.arguments
    ):
        raise call.place.error(
            f"{call.function}() needs {listing(absent) or 'its first argument unnamed'}.", f"{usage}"
        )
    return bound
