"""The connection to a Dask scheduler: its address, its keys, and why it may fail."""

# mypy: allow-untyped-calls

import asyncio
import logging
import re
import ssl
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Final

import dask.config
from distributed import Client, Security
from distributed.versions import VersionMismatchWarning

from arena.errors import ArenaError
from arena.text import clipped

CONNECT_SECONDS: Final = 4
_ADDRESS: Final = re.compile(r"((tcp|tls)://)?([\w.-]{1,253}|\[[\w:.%]{2,60}\]):(?P<port>\d{1,5})")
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
    """This process's TLS files, and Dask's settings, which may hold keys too."""
    names = [f"tls_{role}_{part}" for role in _ROLES for part in ("key", "cert")]
    files = [getattr(security, name) for name in (*names, "tls_ca_file")]
    # Dask takes a value of several lines as the key itself.
    return [*dask.config.paths, *(str(file) for file in files if file and "\n" not in str(file))]


def client_security(address: str) -> Security:
    """The keys that Dask's settings name, tried before anything is sent."""
    try:
        security = Security()
        context = security.get_connection_args("client")["ssl_context"]
    except (OSError, ValueError) as error:
        raise ArenaError(f"Cannot load the TLS files: {error}. Check {_TLS_SETTINGS}.") from None
    if context is None and address.startswith("tls://"):
        raise ArenaError(f"{address} needs certificates. Name their files in {_TLS_SETTINGS}.")
    return security


async def connect(address: str, security: Security, warn: Callable[[str], None]) -> Client:
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", VersionMismatchWarning)
            client = Client(
                address,
                asynchronous=True,
                security=security,
                timeout=CONNECT_SECONDS,
                name="pageone-arena",
                set_as_default=False,
                direct_to_workers=False,  # workers may be behind a firewall
            )
            # Dask waits for ever on a port that accepts and then says nothing.
            async with asyncio.timeout(CONNECT_SECONDS + 1):
                await client
    except Exception as error:  # whatever another kind of server says, Dask tries to decode
        raise ArenaError(_unreachable(address, error)) from None
    for warning in caught:
        if warning.category is VersionMismatchWarning:
            warn(f"Dask: {warning.message}")
    for topic in ("print", "warn"):
        client.unsubscribe_topic(topic)  # other users' tasks would write into our output
    return client


@contextmanager
def dask_logs_to(logger: logging.Logger) -> Iterator[None]:
    """Dask logs tracebacks for failures that we report, or mend, ourselves."""
    theirs = [logging.getLogger(name) for name in ("distributed", "tornado", "asyncio")]
    before = [(one.handlers, one.propagate) for one in theirs]
    for one in theirs:
        one.handlers, one.propagate = logger.handlers.copy(), False
    try:
        yield
    finally:
        for one, (handlers, propagate) in zip(theirs, before, strict=True):
            one.handlers, one.propagate = handlers, propagate


def _unreachable(address: str, error: BaseException) -> str:
    cause = error
    while cause.__cause__ and not isinstance(cause.__cause__, asyncio.CancelledError):
        cause = cause.__cause__
    reason = clipped(str(cause), 200).rstrip(".") or "it does not answer"
    if "ConnectionRefusedError" in str(error.__cause__):
        reason = "nothing listens there"
    remedy = "Check that `dask scheduler` is running, and that it prints this address."
    if isinstance(cause, ssl.SSLError) or address.startswith("tls://"):
        remedy += " Both ends need certificates from the same authority."
    else:
        remedy += " One that uses TLS needs tls://."
    return f"Cannot reach a Dask scheduler at {address}: {reason}. {remedy}"
