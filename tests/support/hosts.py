"""Runs a command as if on another host: as another user, or on a kernel without the sandbox."""

import os
import subprocess
import sys

import pytest

from arena.sandbox.layers import host_layers

IN_CI = bool(os.environ.get("CI"))
ALL_LAYERS = ("landlock", "seccomp", "rlimits")
ORDINARY_USER = 65534

needs_sandbox = pytest.mark.skipif(
    any(layer.missing for layer in host_layers()) and not IN_CI,
    reason="this host lacks a layer of the sandbox",
)

# It keeps the right to search folders, because root's Python may lie in root's closed home.
AS_ORDINARY_USER = (
    *("setpriv", f"--reuid={ORDINARY_USER}", f"--regid={ORDINARY_USER}", "--clear-groups"),
    *("--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"),
)

_WITHOUT = """
import errno, os, sys, pyseccomp as s
rules = s.SyscallFilter(s.ALLOW)
if "landlock" in sys.argv[1]:
    for number in (444, 445, 446):
        rules.add_rule(s.ERRNO(errno.ENOSYS), number)
if "seccomp" in sys.argv[1]:
    rules.add_rule(s.ERRNO(errno.ENOSYS), "seccomp")
    rules.add_rule(s.ERRNO(errno.EINVAL), "prctl", s.Arg(0, s.EQ, 22))
rules.load()
os.execv(sys.argv[2], sys.argv[2:])
"""

# Stands between Python and the C library in every process of a run.
_OTHER_KERNEL = """
import ctypes, errno, os, struct
ABI, FILES, NETWORK, SCOPES, ON_9P = {}
find = ctypes.CDLL.__getattr__

def syscall(real, number, *arguments):
    if number.value == 444 and arguments[0] is None:
        return ABI
    if number.value == 444:
        asked = struct.unpack("=QQQ", arguments[0])
        if any(mask & ~known for mask, known in zip(asked, (FILES, NETWORK, SCOPES))):
            ctypes.set_errno(errno.EINVAL)
            return -1
    return real(number, *arguments)

def fstatfs(real, descriptor, result):
    status = real(descriptor, result)
    if os.readlink(f"/proc/self/fd/{{descriptor.value}}") == ON_9P:
        result[0] = 0x01021997
    return status

def found(library, name):
    real, imitation = find(library, name), {{"syscall": syscall, "fstatfs": fstatfs}}.get(name)
    if imitation is None:
        return real
    delattr(library, name)
    return lambda *arguments: imitation(real, *arguments)

ctypes.CDLL.__getattr__ = found
"""


def other_kernel(folder, abi, files, network=0, scopes=0, on_9p=""):
    """The environment in which Landlock reports that ABI and accepts only those masks."""
    folder.mkdir(exist_ok=True)
    source = _OTHER_KERNEL.format((abi, files, network, scopes, str(on_9p)))
    (folder / "sitecustomize.py").write_text(source)
    return {"PYTHONPATH": str(folder)}


def call_number(name):
    import pyseccomp

    return pyseccomp.resolve_syscall(pyseccomp.system_arch(), name)


def lacking(what):
    """Skips the test, except in CI, which has to try everything."""
    (pytest.fail if IN_CI else pytest.skip)(f"this host has no {what}")


def without(*layers):
    """A prefix for a command, under which the kernel denies that it has these layers."""
    return (sys.executable, "-c", _WITHOUT, " ".join(layers))


def without_proc():
    """A prefix under which /proc is empty, in a mount namespace of the command's own."""
    unshare = ("unshare", "--mount", *(["--map-root-user"] if os.geteuid() else []))
    if subprocess.run([*unshare, "true"], capture_output=True).returncode:
        lacking("mount namespaces")
    return (*unshare, "sh", "-c", 'mount -t tmpfs none /proc && exec "$@"', "sh")


_NO_PROC_SELF = """
import sys
def hide(event, arguments):
    if event == "open" and str(arguments[0]).startswith("/proc/self/"):
        raise FileNotFoundError
sys.addaudithook(hide)
"""


def proc_only_for_psutil(folder):
    """The environment in which the arena finds no /proc and psutil still works, as on macOS."""
    folder.mkdir()
    (folder / "sitecustomize.py").write_text(_NO_PROC_SELF)
    return {"PYTHONPATH": str(folder)}
