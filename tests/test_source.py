"""Habits that the source keeps, which its linter cannot see."""

import ast
from collections import Counter
from pathlib import Path

import pytest

import ogive

SOURCES = sorted(Path(ogive.__file__).parent.rglob("*.py"))


def is_text_or_list(node):
    is_text = isinstance(node, ast.Constant) and isinstance(node.value, str)
    return is_text or isinstance(node, ast.JoinedStr | ast.List | ast.Tuple)


def is_truth_value(node):
    """Comparisons are left out, since on arrays they give masks."""
    is_test = isinstance(node, ast.Call) and ast.unparse(node.func) in ("bool", "any", "all", "isinstance")
    return is_test or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not))


def is_count(node):
    """A number, a length, arithmetic, or a name that says that it counts."""
    if isinstance(node, ast.Call):
        return ast.unparse(node.func) in ("len", "min", "max", "round")
    if isinstance(node, ast.Name | ast.Attribute):
        name = node.id if isinstance(node, ast.Name) else node.attr
        return name in {"count", "decimals", "gap", "height", "indent", "margin", "scale", "width"}
    return isinstance(node, ast.BinOp | ast.Constant)


def computes_with_truth(node):
    if not isinstance(node, ast.BinOp) or not isinstance(node.op, ast.Add | ast.Sub | ast.Mult):
        return False
    if is_truth_value(node.left) or is_truth_value(node.right):
        return True
    return isinstance(node.op, ast.Mult) and is_text_or_list(node.left) and not is_count(node.right)


def offences(source):
    return [ast.unparse(node) for node in ast.walk(ast.parse(source)) if computes_with_truth(node)]


@pytest.mark.parametrize("code", ['"s" * (n > 1)', "[note] * is_sparse", "f(*[x] * fit.grouped)", "1 + bool(by)"])
def test_arithmetic_on_a_truth_value_is_recognised(code):
    assert offences(code)


def test_a_condition_is_written_as_a_condition():
    assert not [f"{path.name}: {code}" for path in SOURCES for code in offences(path.read_text("utf-8"))]


def repeated(names):
    return [name for name, count in Counter(names).items() if count > 1]


def test_no_two_files_share_a_name():
    assert not repeated(path.name for path in SOURCES if path.name != "__init__.py")


def test_no_two_public_classes_share_a_name():
    definitions = (node for path in SOURCES for node in ast.parse(path.read_text("utf-8")).body)
    assert not repeated(node.name for node in definitions if isinstance(node, ast.ClassDef) and node.name[0] != "_")
