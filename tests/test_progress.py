"""Progress reaches a callback, which can cancel the work without leaving anything behind."""

import io
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import numpy as np
import polars as pl
import pytest

import ogive
from ogive.common import terminal_bar


def cases(n):
    random = np.random.default_rng(0)
    x, z = random.normal(size=(2, n))
    return pl.DataFrame({"y": (x + random.logistic(size=n) > 0).astype(int), "x": x, "z": z})


def cancelling_at(step):
    calls = count()

    def callback(_):
        if next(calls) == step:
            raise ogive.Cancelled

    return ogive.progress(callback)


def steps_of(work):
    seen = []
    with ogive.progress(seen.append):
        work()
    return seen


def test_each_task_is_named_and_measured():
    seen = steps_of(lambda: ogive.fit("y ~ x", cases(200)).validate(5))
    assert list(dict.fromkeys(each.task for each in seen)) == ["Fitting", "Validate"]
    assert all(0 <= each.done <= each.total for each in seen)
    assert any(each.detail.startswith("resample 5 of 5") and (each.done, each.total) == (4, 5) for each in seen)


def test_a_cancelled_report_writes_nothing_and_spoils_no_result(tmp_path):
    data, path = cases(200), tmp_path / "report.md"
    expected, model = ogive.fit("y ~ x + z", data).explain(), ogive.fit("y ~ x + z", data)
    for step in (0, 3, 10):
        with pytest.raises(ogive.Cancelled), cancelling_at(step):
            model.report(path)
    assert not list(tmp_path.iterdir())
    assert model.explain() == expected


@pytest.mark.parametrize("source", ["file", "dask"])
def test_a_cancelled_fit_of_large_data_leaves_no_temporary_file(tmp_path, monkeypatch, source):
    frame, scratch = cases(150_000), tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    if source == "dask":
        data, options = pytest.importorskip("dask.dataframe").from_pandas(frame.to_pandas(), npartitions=4), {}
    else:
        data, options = tmp_path / "cases.csv", {"memory": "16MB"}
        frame.write_csv(data)
    total = len(steps_of(lambda: ogive.fit("y ~ x + z", data, **options)))
    for step in (0, total // 4, total // 2):
        with pytest.raises(ogive.Cancelled), cancelling_at(step):
            ogive.fit("y ~ x + z", data, **options)
        assert not list(scratch.iterdir())


def test_one_thread_is_cancelled_and_another_is_not():
    data, together = cases(200), threading.Barrier(2, timeout=60)

    def analyse(step):
        with cancelling_at(step):
            together.wait()
            return ogive.fit("y ~ x", data).validate(5).to_dicts()

    with ThreadPoolExecutor(2) as pool:
        cancelled, finished = pool.submit(analyse, 2), pool.submit(analyse, None)
    assert isinstance(cancelled.exception(), ogive.Cancelled)
    assert finished.result() == ogive.fit("y ~ x", data).validate(5).to_dicts()


def test_an_error_in_the_callback_cancels():
    with pytest.raises(ogive.Cancelled, match="ZeroDivisionError"), ogive.progress(lambda _: 1 / 0):
        ogive.fit("y ~ x", cases(200))


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(("patience", "is_drawn"), [(0, True), (3600, False)])
def test_a_terminal_gets_a_bar_only_for_long_work(monkeypatch, patience, is_drawn):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.setattr(terminal_bar, "_PATIENCE", patience)
    ogive.fit("y ~ x", cases(200))
    assert ("Fitting" in sys.stderr.getvalue()) == is_drawn
