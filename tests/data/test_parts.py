import errno
import gc
import gzip
import pickle
from itertools import accumulate

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ogive.data import open_data, read
from ogive.data.untyped import cell_tables
from ogive.errors import DataError

ROWS = 600
FRAME = pl.DataFrame({"n": range(ROWS), "x": [n / 8 for n in range(ROWS)], "g": ["a", "b", "c"] * 200})
UNTIDY = "n;x;sex;stray\n" + "".join(
    f"{n:03};{'NA' if n == 300 else '0,5' if n == 590 else n};{'Male' if n < 400 else 'male'};"
    f"{'<5' if n == 500 else n}\n" + ";;;\n" * (n == 200)
    for n in range(ROWS)
)


def assert_parts_match_load(origin, part_bytes=2000, **options):
    whole, split = origin.load(**options), origin.split(None, part_bytes, **options)
    frames = [pickle.loads(pickle.dumps(part)).load() for part in split.parts]
    assert_frame_equal(pl.concat(frames), whole.frame)
    assert (split.metadata, split.schema) == (whole.metadata, whole.frame.schema)
    assert [part.rows for part in split.parts] == [len(frame) for frame in frames]
    assert [part.first_row for part in split.parts] == [0, *accumulate(map(len, frames))][:-1]
    assert max(frame.height * frame.width * 8 for frame in frames) <= 1.5 * part_bytes
    return split


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_text_in_parts_is_cleaned_as_a_whole(write, small_blocks, pack):
    split = assert_parts_match_load(open_data(write(pack(UNTIDY.encode())), missing={"x": [7]}))
    assert split.metadata.missing == {"x": {"NA": 1, "7": 1}}
    assert "row 501" in split.metadata.faults["stray"]
    assert split.parts[-1].load(["sex"])["sex"].unique().to_list() == ["Male"]


def test_verbatim_rows_line_up_with_clean_ones(write, small_blocks):
    origin = open_data(write(UNTIDY))
    assert_parts_match_load(origin, verbatim=True)
    frame = origin.load(verbatim=True).frame
    assert frame["n"].to_list() == [f"{n:03}" for n in range(ROWS)]
    assert frame.row(300) == ("300", "NA", "Male", "300")


@pytest.mark.parametrize("missing", [None, [1, "b"]])
def test_typed_sources_in_parts(tmp_path, missing):
    FRAME.write_parquet(tmp_path / "data.parquet", row_group_size=250)
    FRAME.write_ipc(tmp_path / "data.arrow")
    for data in (tmp_path / "data.parquet", tmp_path / "data.arrow", FRAME.lazy()):
        origin = open_data(data, missing=missing)
        assert origin.size(["n", "g"]) == ROWS * 16
        assert assert_parts_match_load(origin).rows == ROWS


def test_parts_end_where_row_groups_do(tmp_path):
    FRAME.write_parquet(tmp_path / "data.parquet", row_group_size=100)
    assert [part.rows for part in open_data(tmp_path / "data.parquet").split(["x"], 250 * 8).parts] == [200] * 3


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_the_size_of_text_is_estimated(write, pack):
    text = "a,b\n" + "".join(f"{n},{n % 7}\n" for n in range(100_000, 150_000))
    assert open_data(write(pack(text.encode()))).size(["a"]) == pytest.approx(400_000, rel=0.05)
    assert open_data(FRAME).size(["x"]) is None


def test_files_of_a_glob_are_widened_to_one_schema(tmp_path):
    pl.DataFrame({"x": [1], "g": [None]}).write_parquet(tmp_path / "a.parquet")
    pl.DataFrame({"g": ["u"], "x": [2.5]}).write_parquet(tmp_path / "b.parquet")
    assert read(tmp_path / "*.parquet").frame.rows() == [(1.0, None), (2.5, "u")]
    assert_parts_match_load(open_data(tmp_path / "*.parquet"))
    pl.DataFrame({"x": ["3"], "g": ["u"]}).write_parquet(tmp_path / "c.parquet")
    with pytest.raises(DataError, match=r'"x" has type String in c\.parquet'):
        open_data(tmp_path / "*.parquet").split(["x"], 1000)


def test_a_changed_or_damaged_file_is_named(tmp_path):
    path = tmp_path / "data.parquet"
    FRAME.write_parquet(path)
    part = open_data(path).split(None, 2000).parts[0]
    FRAME.head(500).write_parquet(path)
    with pytest.raises(DataError, match=r"data\.parquet changed"):
        part.load()
    path.write_bytes(path.read_bytes()[:-40])
    with pytest.raises(DataError, match=r"data\.parquet is not a readable Parquet file"):
        read(path)


def test_a_failing_query_is_a_data_error(scratch):
    origin = open_data(FRAME.lazy().with_columns(pl.col("g").cast(pl.Int64)))
    with pytest.raises(DataError, match="own query failed"):
        origin.split(None, 2000)
    assert not list(scratch.iterdir())


def test_temporary_files_live_as_long_as_the_parts(write, scratch):
    parts = open_data(write(UNTIDY)).split(["n"], 2000).parts
    pickle.loads(pickle.dumps(parts))
    gc.collect()
    assert parts[0].load()["n"][7] == 7
    del parts
    gc.collect()
    assert not list(scratch.iterdir())


def test_an_interruption_leaves_no_files(write, scratch, monkeypatch):
    def interrupt(*_):
        assert list(scratch.glob("*/*"))
        raise KeyboardInterrupt

    monkeypatch.setattr(cell_tables, "decide", interrupt)
    with pytest.raises(KeyboardInterrupt):
        open_data(write(UNTIDY)).split(None, 2000)
    assert not list(scratch.iterdir())


def test_a_full_disk_is_named(write, scratch, monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(pl.DataFrame, "write_ipc", fail)
    with pytest.raises(DataError, match=r"No space left on device.*TMPDIR"):
        open_data(write(UNTIDY)).split(None, 2000)
    assert not list(scratch.iterdir())
