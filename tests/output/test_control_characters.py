"""Whatever people print spells out the control characters of their data."""

import inspect
import pickle
import re
import shutil
import subprocess

import polars as pl
import pytest
from simulation import simulate

import ogive
from ogive.common.messages import option
from ogive.common.notes import Note

NASTY = "\x1b[2J\x07\x9b\u202e\r"
X, G = f"x{NASTY}x", f"g{NASTY}g"
DATA = simulate("binary", 150).select(
    pl.format(f"a{NASTY}{{}}", "y").alias("y"),
    pl.col("x").alias(X),
    pl.format(f"b{NASTY}{{}}", "g").alias(G),
    pl.when(pl.col("psu") > 1).then("z").alias(f"z{NASTY}z"),
)
FORMULA = f"y ~ `{X}` + `{G}` + `z{NASTY}z`"
EVENT = {"event": f"a{NASTY}1"}


def shown(result):
    texts = [str(result), repr(result), getattr(result, "_repr_html_", str)()]
    return texts if isinstance(result, str) else [*texts, *getattr(result, "notes", ())]


def assert_harmless(texts):
    assert [text for text in texts if re.search("[\x1b\x07\x9b\u202e\r]", text)] == []


@pytest.mark.parametrize(
    "make",
    [
        lambda: ogive.fit(FORMULA, DATA, **EVENT),
        lambda: ogive.blocks([f"y ~ `{X}`", f"`{G}`"], DATA, **EVENT),
        lambda: ogive.crosstab(f"y ~ `{G}`", DATA, **EVENT),
        lambda: ogive.discriminant(FORMULA, DATA, **EVENT),
        lambda: ogive.linear_probability(FORMULA, DATA, **EVENT),
        lambda: ogive.describe(DATA),
    ],
)
def test_a_result_and_all_that_it_offers(make):
    result = make()
    texts = shown(result)
    for name, method in inspect.getmembers(result, inspect.ismethod):
        signature = inspect.signature(method)
        needs_arguments = any(each.default is each.empty for each in signature.parameters.values())
        if name.startswith(("_", "to_")) or name in ("plot", "grid", "validate") or needs_arguments:
            continue
        try:
            texts += shown(method())
        except ogive.OgiveError as error:
            texts.append(str(error))
    assert_harmless(texts)
    assert any("\\x1b[2J" in text for text in texts)


def test_a_dataset(tmp_path):
    (path := tmp_path / "d.csv").write_text("a\x1b[2J,b\n" + "1,x\x07\n" * 30 + "\x1b[H,NA\n")
    assert_harmless(shown(ogive.read(path)))


@pytest.mark.parametrize(
    "work",
    [
        lambda: ogive.fit("y ~ absent", DATA),
        lambda: ogive.fit(FORMULA, DATA, event="absent"),
        lambda: ogive.fit(f"y ~ {NASTY}", DATA),
        lambda: ogive.fit(f"y ~ `{G}`", DATA, **EVENT).predict({G: [NASTY]}),
        lambda: ogive.read(f"{NASTY}.csv"),
    ],
)
def test_an_error(work):
    with pytest.raises(ogive.OgiveError) as caught:
        work()
    assert_harmless([str(caught.value)])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_advice_that_spells_a_control_character_can_be_typed():
    value = "it's\\\x1b\t"
    assert eval(f"dict({Note(option('event', value))})") == {"event": value}
    if bash := shutil.which("bash"):
        typed = Note(option("event", value)).spelled("command line")
        assert_harmless([typed])
        assert subprocess.check_output([bash, "-c", f"printf %s {typed}"], text=True) == f"--event{value}"
