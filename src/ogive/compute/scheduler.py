"""The connection to a Dask scheduler."""

import importlib
import sys
from typing import Any

from ogive.common.messages import option
from ogive.errors import DataError, OgiveError

# Seconds to wait for the scheduler to answer, and then for a first worker.
_PATIENCE, _STARTUP = 5, 30
_clients: dict[str, Any] = {}


def current_client() -> Any:
    """The user's own Dask client, or None."""
    if "distributed" not in sys.modules:
        return None
    from distributed import default_client

    try:
        return default_client()
    except ValueError:
        return None


def connect(address: str) -> Any:
    """The client of a scheduler that has workers. It stays open, since a model's rows live as long as it does."""
    if not isinstance(address, str):
        raise OgiveError(f"Give the scheduler's address as text, as in {option('scheduler', 'tcp://10.0.0.5:8786')}.")
    try:
        from distributed import Client
    except ImportError:
        raise OgiveError('A Dask cluster needs the extra "dask". Run: pip install "ogive[dask]"') from None
    try:
        if address not in _clients or _clients[address].status != "running":
            _clients[address] = Client(address, timeout=_PATIENCE, set_as_default=False, name="ogive")
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise DataError(
            f'Cannot reach a Dask scheduler at "{address}". Start one with "dask scheduler", and give the address '
            f"that it prints as {option('scheduler')}."
        ) from error
    client = _clients[address]
    try:
        client.wait_for_workers(1, timeout=_STARTUP)
    except OSError as error:
        raise DataError(
            f'The Dask scheduler at {address} has no workers. Start some with "dask worker {address}".'
        ) from error
    return client


def check_installation(client: Any) -> None:
    """Refuse workers with another version of ogive, whose numbers might differ, or with none."""

    # Defined here, it travels as code, and so runs without ogive.
    def version() -> str:
        try:
            return f"ogive {importlib.import_module('ogive').__version__}"
        except ImportError:
            return "no ogive"

    for worker, found in client.run(version, on_error="ignore").items():
        if found != version():
            raise OgiveError(f"The Dask worker at {worker} has {found}. Install {version()} on every worker.")
