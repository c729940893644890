"""Runs a command as if on another host: as another user, or on a kernel without the sandbox."""

import os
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


def lacking(what):
    """Skips the test, except in CI, which has to try everything."""
    (pytest.fail if IN_CI else pytest.skip)(f"this host has no {what}")


def without(*layers):
    """A prefix for a command, under which the kernel denies that it has these layers."""
    return (sys.executable, "-c", _WITHOUT, " ".join(layers))
