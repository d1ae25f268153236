import hashlib
import json
from pathlib import Path

import polars as pl
import pytest
from simulation import assert_same, simulate

import ogive

FORMULA = "y ~ scale(x) * g + ns(z, 3) + cut(psu, 2) + poly(weight, 2) + offset(b / 10)"
VERSION_1 = Path(__file__).parent / "version_1"
MODELS = {
    "binary": {"link": "cloglog"},
    "firth": {"method": "flic"},
    "design": {"sampling_weights": "weight", "cluster": "psu", "strata": "stratum"},
    "multinomial": {"family": "multinomial"},
    "ordinal": {"family": "ordinal", "nonproportional": ["cut(psu, 2)"]},
}


@pytest.fixture
def saved(tmp_path):
    ogive.fit("y ~ x + g", simulate()).save(path := tmp_path / "model.json")
    return path


@pytest.mark.parametrize("name", MODELS)
def test_a_loaded_model_gives_the_same_numbers(tmp_path, name):
    data = simulate(MODELS[name].get("family", "binary"), 600)
    model = ogive.fit(FORMULA, data, **MODELS[name])
    model.save(tmp_path / "model.json")
    loaded = ogive.load(tmp_path / "model.json")
    assert_same(loaded.predict(data), model.predict(data), 1e-13)
    assert_same(loaded.coefficients(), model.coefficients(), 1e-13)
    assert_same(loaded.statistics(), model.statistics(), 1e-13)
    with pytest.raises(ogive.UnsupportedError, match="data"):
        loaded.influence()


@pytest.mark.parametrize("name", MODELS)
def test_files_of_version_1_open(name):
    """These files stand for models in users' hands, and are never written again."""
    expected = pl.read_csv(VERSION_1 / "predictions.csv").filter(model=name)
    found = ogive.load(VERSION_1 / f"{name}.json").predict(VERSION_1 / "cases.csv")
    for column in ("estimate", "std_error", "conf_low"):
        assert found[column].to_numpy() == pytest.approx(expected[column].to_numpy(), rel=1e-9)


@pytest.mark.parametrize("name", MODELS)
def test_a_file_of_version_1_is_migrated_whole(tmp_path, name):
    """Saved again, it has every field that it had."""
    ogive.load(VERSION_1 / f"{name}.json").save(tmp_path / "again.json")
    old, new = (json.loads(path.read_text("utf-8")) for path in (VERSION_1 / f"{name}.json", tmp_path / "again.json"))
    assert (old["version"], new["version"]) == (1, 2)
    for field in old.keys() - {"version", "written_by", "sha256"}:
        assert_within(old[field], new[field])


def assert_within(old, new):
    if isinstance(old, dict):
        for name in old:
            assert_within(old[name], new[name])
    elif isinstance(old, list):
        for pair in zip(old, new, strict=True):
            assert_within(*pair)
    else:
        assert new == (pytest.approx(old, rel=1e-12) if isinstance(old, float) else old)


def test_no_case_is_in_the_file(saved):
    text = saved.read_text("utf-8")
    assert not [value for value in simulate()["x"] if f"{value:.8f}"[:-1] in text]


@pytest.mark.parametrize(
    ("damage", "words"),
    [
        (lambda text: text[:-40], "damaged"),
        (lambda text: text.replace('"logit"', '"probit"'), "checksum"),
        (lambda text: text.replace('"version": 2', '"version": 3'), "newer"),
        (lambda text: "[1, 2]", "not a saved"),
    ],
)
def test_a_bad_file_is_refused(saved, damage, words):
    saved.write_text(damage(saved.read_text("utf-8")), "utf-8")
    with pytest.raises(ogive.DataError, match=words):
        ogive.load(saved)


@pytest.mark.parametrize(
    ("field", "value", "words"),
    [
        ("intercept", "yes", "Expected `bool`.*intercept"),
        ("columns", [{}], "missing required field.*columns"),
        ("dependencies", [[1.0], []], "not a matrix"),
        ("sample", {"robust": "no"}, "robust"),
        ("df", float("inf"), "checksum"),
    ],
)
def test_a_wrong_field_is_refused_under_a_right_checksum(saved, field, value, words):
    content = json.loads(saved.read_text("utf-8"), parse_int=float) | {field: value}
    del content["sha256"]
    checksum = hashlib.sha256(json.dumps(content, sort_keys=True, separators=(",", ":")).encode()).hexdigest()
    saved.write_text(json.dumps(content | {"sha256": checksum}))
    with pytest.raises(ogive.DataError, match=f"damaged.*{words}"):
        ogive.load(saved)


def test_reformatting_is_no_damage(saved):
    before = ogive.load(saved).coefficients()
    saved.write_text(json.dumps(json.loads(saved.read_text("utf-8")), indent=4, sort_keys=True))
    assert_same(ogive.load(saved).coefficients(), before)
