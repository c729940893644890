"""The few Linux calls that the standard library does not wrap."""

import ctypes
import os
import signal
import sys
from typing import Final

LINUX: Final = sys.platform.startswith("linux")

_libc: Final = ctypes.CDLL(None, use_errno=True)
_PR_SET_PDEATHSIG: Final = 1
_PR_SET_NO_NEW_PRIVS: Final = 38
_CAPABILITY_VERSION_3: Final = 0x20080522
_CAP_DAC_READ_SEARCH: Final = 2


def call(function: str, *arguments: object) -> int:
    """Call the C library's `function`, and raise `OSError` if it fails, as the `os` module does."""
    widened = [ctypes.c_long(a) if isinstance(a, int) else a for a in arguments]
    result: int = getattr(_libc, function)(*widened)
    if result < 0:
        number = ctypes.get_errno()
        raise OSError(number, os.strerror(number))
    return result


def die_with_parent() -> None:
    """Ask the kernel to kill this process when its parent ends."""
    if LINUX:
        call("prctl", _PR_SET_PDEATHSIG, signal.SIGKILL, 0, 0, 0)


def drop_privileges() -> None:
    """Permanently give up root's capabilities except CAP_DAC_READ_SEARCH, and forbid new ones."""
    call("prctl", _PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    header = (ctypes.c_uint32 * 2)(_CAPABILITY_VERSION_3, 0)
    sets = (ctypes.c_uint32 * 6)()
    call("capget", header, sets)
    # Under sudo, Python may lie in another user's closed home. Landlock still limits what is read.
    kept = sets[1] & 1 << _CAP_DAC_READ_SEARCH
    call("capset", header, (ctypes.c_uint32 * 6)(kept, kept))
