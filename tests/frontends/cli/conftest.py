import json
import shlex
from dataclasses import dataclass

import pytest

import ogive
from ogive.frontends.cli import main


def refuse(constant):
    raise AssertionError(f"{constant} is not JSON")


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=refuse)


@pytest.fixture(scope="session")
def votes():
    return ogive.demo_data().frame


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, votes):
    """Run a command line in this process, in a folder that holds votes.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OGIVE_TRACEBACK", "1")
    monkeypatch.setenv("COLUMNS", "100")
    votes.write_csv("votes.csv")

    def run(line):
        status = main(shlex.split(line))
        outcome = Outcome(status, *capsys.readouterr())
        assert "⟦" not in outcome.out + outcome.err, "an option was shown without being spelled"
        return outcome

    return run
