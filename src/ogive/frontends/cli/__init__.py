"""The command line. Nothing heavy is imported until the arguments have been understood."""

import sys
from collections.abc import Sequence

from ogive.common.inputs import own_inputs
from ogive.frontends.cli.command_parsing import parse
from ogive.frontends.cli.process import guarded


def main(arguments: Sequence[str] | None = None) -> int:
    """Run `ogive` with these arguments, or else the process's, and give the exit status."""

    def work() -> None:
        command, given = parse(sys.argv[1:] if arguments is None else arguments)
        from ogive.frontends.cli.running import run

        run(command, given)

    with own_inputs():
        return guarded(work)
