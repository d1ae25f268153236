"""The rows for which an expression has no value, in R's three-valued logic: FALSE & missing is FALSE."""

from collections.abc import Iterable, Mapping

import numpy as np

from ogive.common.arrays import Mask
from ogive.formulas.encoding.cases import Cases
from ogive.formulas.encoding.expressions import Scope
from ogive.formulas.syntax.tree import Name, Node, can_settle, is_call


def lacking(nodes: Iterable[Node], masks: Mapping[str, Mask], scope: Scope, cases: Cases) -> dict[str, Mask]:
    """For each column, the rows in which its missing value leaves one of the expressions without a result.

    `masks` marks the missing values of the columns that have any.
    """
    found: dict[str, Mask] = {}
    for node in nodes if masks else ():
        for name, mask in _lacking(node, masks, scope, cases).items():
            found[name] = found[name] | mask if name in found else mask
    return found


def _lacking(node: Node, masks: Mapping[str, Mask], scope: Scope, cases: Cases) -> dict[str, Mask]:
    if isinstance(node, Name):
        return {node.name: masks[node.name]} if node.name in masks else {}
    if is_call(node, "is.na"):
        return {}
    found = lacking(node.children, masks, scope, cases)
    if not found or not can_settle(node):
        return found
    unsettled = np.isnan(scope.before_learning().evaluate(node, cases)[0])
    return {name: mask & unsettled for name, mask in found.items()}


def any_of(masks: Mapping[str, Mask], rows: int) -> Mask:
    """The rows that any of the masks marks."""
    return np.logical_or.reduce([np.zeros(rows, bool), *masks.values()])
