"""Streaming from Parquet, and a Dask cluster on this machine. Needs about 10 GB of free disk."""

import os
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import polars as pl
from harness import apart, heading, row, seconds, timed
from workloads import Workload

import ogive
from ogive.compute.stream_source import StreamSource

_PART = Workload(1_000_000, 30)
_MEMORY = "500MB"


def _write(folder, parts):
    """Every part has the same predictors' scales and coefficients, with its rows in another order."""
    frame = _PART.frame()
    for number in range(parts):
        frame.sample(fraction=1, shuffle=True, seed=number).write_parquet(Path(folder, f"{number:02d}.parquet"))


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def _scan(files):
    return timed(lambda: pl.scan_parquet(files).sum().collect(engine="streaming"))


def _stream(files, report=None):
    passes, one_pass = [], StreamSource.map
    StreamSource.map = lambda *arguments: passes.append(1) or one_pass(*arguments)
    start = time.perf_counter()
    model = ogive.fit(_PART.formula, files, memory=_MEMORY)
    model.coefficients()
    if report:
        model.report(report)
    return time.perf_counter() - start, _peak(), len(passes)


def _ours(address, files):
    return ogive.fit(_PART.formula, files, scheduler=address).coefficients()["estimate"].to_numpy()[1:]


def _dask_glm(address, files):
    """Its Newton solver, the one that reaches full accuracy, on arrays that it keeps in the workers' memory."""
    import dask.dataframe as dd
    from dask_glm.algorithms import newton
    from distributed import wait

    paths = [str(each) for each in Path(files).parent.glob(Path(files).name)]
    array = dd.read_parquet(paths).assign(one=1.0).to_dask_array(lengths=True).persist()
    wait(array)
    return newton(array[:, 1:], array[:, 0], tol=1e-6, normalize=False)[:-1]


def _on_cluster(contender, files):
    from distributed import Client

    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=40) as client:
        # A first run lets the workers import their libraries.
        contender(client.scheduler.address, files)
        return timed(lambda: contender(client.scheduler.address, files))


def large():
    heading("Large data", "Task", "ogive", "Peak MB", "Passes", "Beside")
    with tempfile.TemporaryDirectory() as folder:
        apart(_write, folder, 20)
        # Otherwise the system would still be writing these files during the fits.
        os.sync()
        for rows, pattern in ((2, "0[01]"), (20, "*")):
            files = str(Path(folder, f"{pattern}.parquet"))
            scan, (took, peak, passes) = apart(_scan, files), apart(_stream, files)
            beside = f"{took / scan.seconds:.1f} polars scans of {seconds(scan.seconds)}"
            row(f"streamed fit, {rows},000,000 × 30", seconds(took), f"{peak:,.0f}", passes, beside)
        files = str(Path(folder, "0[0-5].parquet"))
        took, peak, passes = apart(_stream, files, Path(folder, "report.html"))
        row("streamed fit and report, 6,000,000 × 30", seconds(took), f"{peak:,.0f}", passes, "")
        ours, theirs = (apart(_on_cluster, each, files) for each in (_ours, _dask_glm))
        gap = np.abs(ours.answer / theirs.answer - 1).max()
        beside = f"dask-glm {seconds(theirs.seconds)}: {theirs.seconds / ours.seconds:.1f}×, difference {gap:.0e}"
        row("fit on two Dask workers, 6,000,000 × 30", seconds(ours.seconds), "", "", beside)
