import struct
from datetime import date

import pandas as pd
import pyreadstat
import pytest

from ogive.data import open_data, read
from ogive.errors import DataError

TABLE = {"X": [1.5, 2.0, 3.0] * 30, "G": ["a", "b", "c"] * 30}
WRITERS = {
    "data.sav": pyreadstat.write_sav,
    "data.zsav": lambda *given: pyreadstat.write_sav(*given, compress=True),
    "data.por": pyreadstat.write_por,
    "data.dta": pyreadstat.write_dta,
    "data.xpt": pyreadstat.write_xport,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_is_read_and_a_cut_file_refused(tmp_path, name):
    path = tmp_path / name
    WRITERS[name](pd.DataFrame(TABLE), path)
    assert read(path).frame.to_dict(as_series=False) == TABLE
    assert open_data(path).load(["G"]).columns == ["G"]
    path.write_bytes(path.read_bytes()[:-205])
    with pytest.raises(DataError, match=f"{name} .*cut short"):
        read(path)


def test_spss_labels_and_declared_missing_values(tmp_path):
    frame = pd.DataFrame({"vote": [2, 1, 9, 3], "age": [30, -1, -5, 99], "town": ["a", "?", "", "b"]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "data.sav",
        column_labels={"vote": "Voted last time"},
        variable_value_labels={"vote": {2: "No", 1: "Yes", 3: "No", 9: "refused"}, "age": {99: "99 or over"}},
        missing_ranges={"vote": [9], "age": [{"lo": -9, "hi": -1}], "town": ["?"]},
    )
    data = read(tmp_path / "data.sav")
    assert data.frame.rows() == [(2, 30, "a"), (1, None, None), (None, None, None), (3, 99, "b")]
    assert data.labels == {"vote": "Voted last time"}
    assert list(data.metadata.value_labels["vote"].items())[:3] == [(1, "Yes"), (2, "No"), (3, "No")]
    assert data.metadata.labelled_factors == {"vote"}
    assert data.metadata.missing == {
        "vote": {"9 (refused)": 1},
        "age": {"-5": 1, "-1": 1},
        "town": {"?": 1, "empty": 1},
    }
    assert read(tmp_path / "data.sav", missing={"age": 99})["age"].to_list() == [30, None, None, None]
    assert open_data(tmp_path / "data.sav").load(verbatim=True)["vote"].to_list() == [2, 1, 9, 3]


def test_stata_tags_are_missing_and_counted(tmp_path):
    frame = pd.DataFrame({"x": [1.0, "a", 2.5, "z", "a"]})
    pyreadstat.write_dta(
        frame,
        tmp_path / "data.dta",
        missing_user_values={"x": ["a", "z"]},
        variable_value_labels={"x": {1: "one", "a": "refused"}},
    )
    data = read(tmp_path / "data.dta")
    assert data["x"].to_list() == [1.0, None, 2.5, None, None]
    assert data.metadata.missing == {"x": {".a (refused)": 2, ".z": 1}}
    assert data.metadata.value_labels == {"x": {1: "one"}}


def test_a_stata_date_may_have_tags(tmp_path):
    frame = pd.DataFrame({"day": [23406.0, "a"], "x": [1, 2]})
    pyreadstat.write_dta(frame, tmp_path / "d.dta", missing_user_values={"day": ["a"]}, variable_format={"day": "%td"})
    assert read(tmp_path / "d.dta").frame.rows() == [(date(2024, 1, 31), 1), (None, 2)]


def test_a_stored_weight_is_pointed_out(tmp_path):
    path = tmp_path / "data.sav"
    pyreadstat.write_sav(pd.DataFrame({"town": ["twelve chars"], "w": [2.0], "x": [1.0]}), path)
    assert not read(path).notes
    content = bytearray(path.read_bytes())
    struct.pack_into("=i", content, 76, 3)
    path.write_bytes(content)
    assert 'sampling_weights="w"' in open_data(path).load(["x"]).notes[0]


def test_files_that_label_one_code_differently_give_a_fault(tmp_path):
    for name, label in [("a.sav", "male"), ("b.sav", "female")]:
        pyreadstat.write_sav(pd.DataFrame({"sex": [1]}), tmp_path / name, variable_value_labels={"sex": {1: label}})
    data = read(tmp_path / "*.sav")
    assert data["sex"].to_list() == [1, 1]
    assert '"female" in b.sav' in data.metadata.faults["sex"]
