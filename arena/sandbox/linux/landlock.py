"""Uses Landlock to limit which files a process may open.

It also stops tracing of other processes.
"""

import ctypes
import errno
import os
import stat
import struct
from collections.abc import Iterable
from functools import cache
from typing import Final, NamedTuple

from arena.sandbox.linux.kernel import LINUX, call

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_PATH_BENEATH: Final = 1
_V9FS_MAGIC: Final = 0x01021997

_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _REMOVE_DIR, _REMOVE_FILE = (1 << n for n in range(6))
_MAKE_DIR, _MAKE_FILE, _MOVE, _TRUNCATE = 1 << 7, 1 << 8, 1 << 13, 1 << 14
_FOR_FILES: Final = _EXECUTE | _WRITE_FILE | _READ_FILE | _TRUNCATE
_READ: Final = _EXECUTE | _READ_FILE | _READ_DIR
_WRITE: Final = (
    _READ | _WRITE_FILE | _REMOVE_DIR | _REMOVE_FILE | _MAKE_DIR | _MAKE_FILE | _MOVE | _TRUNCATE
)


class Rights(NamedTuple):
    """Bit masks of the kinds of access that Linux's Landlock sandbox is to control.

    The fields match those of the kernel's `struct landlock_ruleset_attr`.
    """

    files: int = 0
    network: int = 0
    scopes: int = 0


# Files up to resolving Unix sockets; TCP and UDP; abstract sockets and signals.
_KNOWN_BITS: Final = Rights(files=17, network=4, scopes=2)


@cache
def handled() -> Rights:
    """Return the access rights that this kernel's Landlock can deny.

    Each right is tested, because kernels with backported features report the wrong version.
    """
    masks = (
        sum(1 << bit for bit in range(bits) if _accepts(Rights(**{kind: 1 << bit})))
        for kind, bits in _KNOWN_BITS._asdict().items()
    )
    return Rights(*masks)


def unavailable() -> str | None:
    """Return why this host cannot use Landlock, or None if it can."""
    works = LINUX and _accepts(Rights(files=_READ))
    return None if works else "it needs Linux 5.13 or later, with Landlock enabled"


def forbids_moves() -> bool:
    """Return whether this kernel's Landlock refuses to move any file to another folder.

    The first version of Landlock (ABI 1) does.
    """
    return not handled().files & _MOVE


def restrict(readable: Iterable[str], writable: Iterable[str]) -> None:
    """Limit this process to reading the paths `readable` and using the paths `writable`.

    Linux's Landlock enforces the limit. Paths that do not exist are skipped.
    """
    ruleset = _create(handled())
    for paths, rights in ((readable, _READ), (writable, _WRITE)):
        for path in paths:
            _grant(ruleset, path, rights & handled().files)
    call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def _create(rights: Rights) -> int:
    attributes = struct.pack("=QQQ", *rights)
    return call("syscall", _CREATE_RULESET, attributes, len(attributes), 0)


def _accepts(rights: Rights) -> bool:
    try:
        os.close(_create(rights))
    except OSError as error:
        if error.errno in (errno.EMFILE, errno.ENFILE, errno.ENOMEM):
            raise  # no answer, and taking it for a refusal would leave the right open
        return False
    return True


def _grant(ruleset: int, path: str, rights: int) -> None:
    try:
        descriptor = os.open(path, os.O_PATH)
    except (FileNotFoundError, NotADirectoryError, PermissionError):
        return
    if not stat.S_ISDIR(os.fstat(descriptor).st_mode):
        rights &= _FOR_FILES
    call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, struct.pack("=Qi", rights, descriptor), 0)
    if _is_on_9p(descriptor):
        # As /mnt/c is under WSL 2. There a path that nobody holds open gets a new inode at each
        # look, which the rule does not cover.
        os.set_inheritable(descriptor, True)
    else:
        os.close(descriptor)


def _is_on_9p(descriptor: int) -> bool:
    statfs = (ctypes.c_long * 32)()
    try:
        call("fstatfs", descriptor, statfs)
    except OSError:
        return False
    return bool(statfs[0] == _V9FS_MAGIC)
