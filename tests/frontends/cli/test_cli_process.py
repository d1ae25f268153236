"""However the process ends, it leaves a message rather than a traceback, and no temporary files."""

import io
import os
import signal
import subprocess
import sys
import time
import warnings

import pytest

import ogive
from ogive.frontends.cli import main
from ogive.frontends.cli.process import guarded

OGIVE = [sys.executable, "-m", "ogive"]


def test_help_imports_nothing_heavy():
    script = (
        "import sys; from ogive.frontends.cli import main; main(['fit', '--help']); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("error", "status", "words"),
    [
        (KeyboardInterrupt(), 130, "Interrupted"),
        (MemoryError(), 1, "--memory"),
        (ZeroDivisionError("slip"), 1, "OGIVE_TRACEBACK"),
        (ogive.DataError("No level \x1b[2J."), 1, r"No level \x1b[2J."),
    ],
)
def test_failures_become_one_line(capsys, monkeypatch, error, status, words):
    def work():
        raise error

    monkeypatch.delenv("OGIVE_TRACEBACK", raising=False)
    assert guarded(work) == status
    (line,) = capsys.readouterr().err.splitlines()
    assert words in line


def test_warnings_go_to_standard_error(capsys):
    assert guarded(lambda: warnings.warn("Mind the gap.", stacklevel=1)) == 0
    assert capsys.readouterr() == ("", "Warning: Mind the gap.\n")


def test_a_terminal_without_greek_gets_stand_ins(monkeypatch):
    written = io.BytesIO()
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(written, encoding="ascii"))
    assert main(["demo"]) == 0
    assert b"X2(5) = " in written.getvalue()
    assert b"\\u" not in written.getvalue()


def test_a_closed_pipe_is_quiet_and_files_are_still_written(tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*OGIVE, "demo", "--save", "m.json"], stdout=writing, stderr=subprocess.PIPE, cwd=tmp_path)
    os.close(writing)
    assert (done.returncode, done.stderr.strip()) == (141, b"Wrote m.json.")


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without telling it")
def test_termination_removes_temporary_files(tmp_path):
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen([*OGIVE, "fit", "-", "y ~ x"], stdin=subprocess.PIPE, env=environment) as process:
        while not any(tmp_path.glob("*/*")):
            assert process.poll() is None
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        assert process.wait(60) == 143
    assert not any(tmp_path.iterdir())
