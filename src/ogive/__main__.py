"""`python -m ogive`."""

import sys

from ogive.frontends.cli import main

if __name__ == "__main__":
    sys.exit(main())
