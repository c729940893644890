"""Connects to a Dask scheduler, with its TLS keys, and explains a failure to connect."""

# mypy: allow-untyped-calls

import asyncio
import logging
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Final

import dask.config
from distributed import Client, Security
from distributed.versions import VersionMismatchWarning

from arena.errors import ArenaError
from arena.text import clipped

CONNECT_SECONDS: Final = 3
PARTING_SECONDS: Final = 0.5  # the scheduler also copes with a client that just goes
_PROBE_SECONDS: Final = 1
_ADDRESS: Final = re.compile(
    r"((tcp|tls)://)?(?P<host>[\w.-]{1,253}|\[[\w:.%]{2,60}\]):(?P<port>\d{1,5})", re.ASCII
)
_TLS_SETTINGS: Final = "DASK_DISTRIBUTED__COMM__TLS__CA_FILE, __CLIENT__CERT and __CLIENT__KEY"
_ROLES: Final = ("client", "scheduler", "worker")


def check_address(address: str) -> None:
    match = _ADDRESS.fullmatch(address)
    if not (match and 0 < int(match["port"]) < 1 << 16):
        raise ArenaError(
            f"--cluster {clipped(address, 100)!r} is not a scheduler's address. Write it as "
            "`dask scheduler` prints it: tcp://HOST:PORT or tls://HOST:PORT."
        )


def secret_paths(security: Security) -> list[str]:
    """Return the paths of this process's TLS files, and of Dask's settings, which may hold keys."""
    names = [f"tls_{role}_{part}" for role in _ROLES for part in ("key", "cert")]
    files = [getattr(security, name) for name in (*names, "tls_ca_file")]
    # Dask takes a value of several lines as the key itself.
    return [*dask.config.paths, *(str(file) for file in files if file and "\n" not in str(file))]


def client_security(address: str) -> Security:
    """Load and check the TLS keys that Dask's settings name, for the scheduler at `address`.

    Raise `ArenaError` if they cannot be loaded, or if a tls:// address has none.
    """
    try:
        security = Security()
        context = security.get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        raise ArenaError(f"Cannot load the TLS files: {error}. Check {_TLS_SETTINGS}.") from None
    if context is None and address.startswith("tls://"):
        raise ArenaError(f"{address} needs certificates. Name their files in {_TLS_SETTINGS}.")
    return security


async def connect(address: str, security: Security, warn: Callable[[str], None]) -> Client:
    client = Client(
        address,
        asynchronous=True,
        security=security,
        timeout=CONNECT_SECONDS,
        name="pageone-arena",
        set_as_default=False,
        direct_to_workers=False,  # workers may be behind a firewall
    )
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", VersionMismatchWarning)
            # Dask waits for ever on a port that accepts and then says nothing.
            async with asyncio.timeout(CONNECT_SECONDS + _PROBE_SECONDS):
                await client
    except BaseException as error:  # whatever another kind of server says, Dask tries to decode
        await disconnect(client)
        if not isinstance(error, Exception):
            raise
        reason = await _diagnosis(address, error)
        raise ArenaError(f"Cannot reach a Dask scheduler at {address}: {reason}") from None
    for warning in caught:
        if warning.category is VersionMismatchWarning:
            warn(f"Dask: {warning.message}")
    for topic in ("print", "warn"):
        client.unsubscribe_topic(topic)  # other users' tasks would write into our output
    return client


async def disconnect(client: Client) -> None:
    with suppress(OSError):
        await asyncio.wait_for(client.close(), PARTING_SECONDS)


@contextmanager
def dask_logs_to(logger: logging.Logger) -> Iterator[None]:
    """Send Dask's log to `logger` inside the `with` block.

    Otherwise Dask prints tracebacks for failures that the arena handles itself.
    """
    theirs = [logging.getLogger(name) for name in ("distributed", "tornado", "asyncio")]
    before = [(one.handlers, one.propagate) for one in theirs]
    for one in theirs:
        one.handlers, one.propagate = logger.handlers.copy(), False
    try:
        yield
    finally:
        for one, (handlers, propagate) in zip(theirs, before, strict=True):
            one.handlers, one.propagate = handlers, propagate


async def _diagnosis(address: str, error: Exception) -> str:
    """Explain a failure to connect by trying the port, as Dask reports nearly all as timeouts."""
    place = _ADDRESS.fullmatch(address)
    assert place is not None
    check = "Check that `dask scheduler` is running, and that it prints this address."
    try:
        async with asyncio.timeout(_PROBE_SECONDS):
            _, stream = await asyncio.open_connection(place["host"].strip("[]"), place["port"])
        stream.close()
    except ConnectionRefusedError:
        return f"nothing listens there. {check}"
    except TimeoutError:
        return f"the host does not answer. {check} A firewall may be in the way."
    except (OSError, UnicodeError) as failure:
        return f"{failure}. {check}"
    if address.startswith("tls://"):
        detail = clipped(str(error.__cause__ or error), 200) or "no answer"
        return f"TLS failed ({detail}). Both ends need certificates from the same authority."
    if isinstance(error, RuntimeError | ImportError):  # Dask's settings, or its own release
        return clipped(str(error), 300)
    return (
        f"the program at that address does not answer like a Dask scheduler. {check} "
        "If it uses TLS, start the address with tls://."
    )
