"""Uses seccomp to limit which system calls a process may make. Any call not listed is denied."""

import ctypes
import errno
import fcntl
import os
import socket
import stat
import struct
import termios
from functools import cache
from typing import Any, Final

from arena.sandbox.confine import SandboxProfile
from arena.sandbox.linux.kernel import LINUX, call

_ALLOWED: Final = """
    read readv pread64 preadv preadv2 write writev pwrite64 pwritev pwritev2 lseek _llseek
    close close_range dup dup2 dup3 pipe pipe2 sendfile copy_file_range fadvise64
    stat lstat fstat newfstatat statx stat64 lstat64 fstat64 fstatat64 statfs fstatfs
    access faccessat faccessat2 readlink readlinkat getdents getdents64 getcwd chdir fchdir
    creat mkdir mkdirat rmdir unlink unlinkat rename renameat renameat2
    ftruncate ftruncate64 fsync fdatasync umask
    brk mmap mmap2 munmap mremap mprotect madvise msync membarrier mbind get_mempolicy
    pkey_alloc pkey_free pkey_mprotect
    poll ppoll select pselect6 epoll_create epoll_create1 epoll_ctl epoll_wait epoll_pwait
    epoll_pwait2 eventfd eventfd2 timerfd_create timerfd_settime timerfd_gettime
    accept accept4 getsockname getpeername getsockopt setsockopt recvfrom recvmsg sendto send recv
    shutdown
    rt_sigaction rt_sigprocmask rt_sigreturn sigreturn rt_sigsuspend rt_sigtimedwait
    rt_sigpending sigaltstack pause alarm setitimer getitimer restart_syscall
    clock_gettime clock_gettime64 clock_getres clock_nanosleep nanosleep gettimeofday time times
    getpid getppid gettid getuid geteuid getgid getegid getresuid getresgid getgroups getpgrp
    getrlimit ugetrlimit setrlimit getrusage getrandom getcpu uname sysinfo capget
    sched_yield sched_getaffinity sched_getparam sched_getscheduler
    sched_get_priority_max sched_get_priority_min
    arch_prctl set_tid_address set_robust_list rseq wait4 waitid exit exit_group
""".split()  # noqa: SIM905 - as a list it would take a line for each name
# Calls from Linux 5.1 on have the same numbers on every processor, whatever libseccomp knows of
# them. All that are not allowed seem not to exist, so that callers fall back on an older one.
_FIRST_MODERN, _FCHMODAT2 = 424, 452
# With the place of the mode among their arguments.
_CHMODS: Final[dict[str | int, int]] = {"chmod": 1, "fchmod": 1, "fchmodat": 2, _FCHMODAT2: 2}
# Compilers set times on their output, and Landlock cannot limit that to one folder.
# make sets its ids to what they already are, before every command.
_IGNORED_IN_BUILDS: Final = ("utimensat", "setresuid", "setresgid")

_CLONE_PARENT, _CLONE_THREAD, _CLONE_NAMESPACES = 0x8000, 0x10000, 0x7E020000
_FUTEX_PRIVATE, _FUTEX_WAITS, _FUTEX_WAKES = 128, (0, 9), (1, 10)
_PR_SET_SECCOMP, _FILTER_MODE = 22, 2
_SET_MODE_FILTER, _NEW_LISTENER = 1, 8
_LOAD_WORD, _JUMP_IF_ABOVE, _RETURN = 0x20, 0x25, 0x06
_HARMLESS_PRCTLS: Final = (15, 16, 0x53564D41)  # set and get a thread's name; name a mapping
# No F_SETOWN, which sends signals.
_HARMLESS_FCNTLS: Final = (
    *("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL"),
    *("F_GETLK", "F_OFD_GETLK"),
)
# Copies of a bot could signal with locks, but SQLite needs them. So they succeed and do nothing.
_LOCKS: Final = ("F_SETLK", "F_SETLKW", "F_OFD_SETLK", "F_OFD_SETLKW")
_HARMLESS_IOCTLS: Final = ("FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX", "TCGETS", "TIOCGWINSZ")


def unavailable() -> str | None:
    """Return why this host cannot filter system calls, or None if it can."""
    if not LINUX:
        return "it needs Linux"
    try:
        call("prctl", _PR_SET_SECCOMP, _FILTER_MODE, None, 0, 0)
    except OSError as error:
        if error.errno != errno.EFAULT:  # which means that it got as far as reading our filter
            return "this kernel or container does not allow seccomp filters"
    try:
        import pyseccomp  # noqa: F401
    except (ImportError, OSError, RuntimeError):
        return (
            "libseccomp was not found; install the package libseccomp2 (Debian, Ubuntu, SUSE) "
            "or libseccomp (Fedora, RHEL, Arch, Alpine)"
        )
    return None


@cache
def prepared() -> Any:
    """Return the seccomp filter with the system call rules that all sandboxed processes share.

    The filter is slow to build and is cached, so call this before forking.
    """
    import pyseccomp
    from pyseccomp import EQ, MASKED_EQ, Arg

    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    rules.set_attr(pyseccomp.Attr.ACT_BADARCH, pyseccomp.KILL_PROCESS)
    for name in _ALLOWED:
        _add(rules, name)
    for number in set(range(_FIRST_MODERN, _FCHMODAT2)).difference(map(_number, _ALLOWED)):
        _add(rules, number, fails_with=errno.ENOSYS)
    # libzmq aborts unless this succeeds. For real, it would let a bot starve itself off the clock.
    _add(rules, "sched_setscheduler", fails_with=0)
    for name, flags in (("open", 1), ("openat", 2)):
        # Older Landlock lets O_RDONLY | O_TRUNC empty any file that can be read.
        _add(rules, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            _add(rules, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    for name in ("futex", "futex_time64"):
        # A shared futex on a library's page would let two bots wake each other. Joining a thread
        # waits on one, and it is the kernel that wakes it.
        _add(rules, name, Arg(1, MASKED_EQ, _FUTEX_PRIVATE, _FUTEX_PRIVATE))
        for operation in _FUTEX_WAITS:
            _add(rules, name, Arg(1, MASKED_EQ, 0xFF, operation))
        for operation in _FUTEX_WAKES:
            _add(rules, name, Arg(1, MASKED_EQ, 0xFF, operation), fails_with=0)
    for name in ("fcntl", "fcntl64"):
        for command in _HARMLESS_FCNTLS:
            _add(rules, name, Arg(1, EQ, getattr(fcntl, command)))
        for command in _LOCKS:
            _add(rules, name, Arg(1, EQ, getattr(fcntl, command)), fails_with=0)
    _add(rules, "flock", fails_with=0)
    for request in _HARMLESS_IOCTLS:
        _add(rules, "ioctl", Arg(1, EQ, getattr(termios, request)))
    for option in _HARMLESS_PRCTLS:
        _add(rules, "prctl", Arg(0, EQ, option))
    for name in ("prlimit64", "getpgid"):  # of itself; Arm has no getpgrp
        _add(rules, name, Arg(0, EQ, 0))
    # asyncio needs a pair. A datagram pair could send to any address.
    pair = Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    _add(rules, "socketpair", *pair)
    return rules


def refer_modes() -> int:
    """Make this process's chmod calls that set the execute bit wait for another process's answer.

    Return the file descriptor on which those calls are received and answered.
    """
    import pyseccomp
    from pyseccomp import MASKED_EQ, Arg

    rules = pyseccomp.SyscallFilter(pyseccomp.ALLOW)
    for name, mode in _CHMODS.items():
        if (number := _number(name)) >= 0:
            executable = Arg(mode, MASKED_EQ, stat.S_IXUSR, stat.S_IXUSR)
            rules.add_rule(pyseccomp.NOTIFY, number, executable)
    return _load(_program(rules), _NEW_LISTENER)


def restrict(profile: SandboxProfile, *, modes_are_referred: bool) -> None:
    """Load the system call filter for `profile`. Call this once, in the process to confine.

    `modes_are_referred` says that `refer_modes` already passes a build's chmod calls to the
    launcher. Otherwise those calls succeed without doing anything.
    """
    from pyseccomp import EQ, ERRNO, MASKED_EQ, Arg

    rules = prepared()
    for name in ("kill", "tgkill", "tkill"):  # musl raises a signal with tkill
        _add(rules, name, Arg(0, EQ, os.getpid()))
    if profile != "python":
        _add(rules, "execve")
    if profile == "build":
        _add(rules, "clone", Arg(0, MASKED_EQ, _CLONE_NAMESPACES | _CLONE_PARENT, 0))
        _add(rules, "fork")
        _add(rules, "vfork")
        for name in _IGNORED_IN_BUILDS:
            _add(rules, name, fails_with=0)
        for chmod, mode in _CHMODS.items():
            # What this filter allows, the one of `refer_modes` holds back.
            executable = Arg(mode, MASKED_EQ, stat.S_IXUSR, stat.S_IXUSR)
            _add(rules, chmod, executable, fails_with=None if modes_are_referred else 0)
            _add(rules, chmod, Arg(mode, MASKED_EQ, stat.S_IXUSR, 0), fails_with=0)
        # Rust starts a process with such a pair, which can send only to its other end.
        packets = Arg(1, MASKED_EQ, 0xF, socket.SOCK_SEQPACKET)
        _add(rules, "socketpair", Arg(0, EQ, socket.AF_UNIX), packets)
    else:
        _add(rules, "clone", Arg(0, MASKED_EQ, _CLONE_THREAD | _CLONE_NAMESPACES, _CLONE_THREAD))
        _add(rules, _FCHMODAT2, fails_with=errno.ENOSYS)
    # libseccomp has no rule for a range of calls.
    newer_calls_are_missing = (
        (_LOAD_WORD, 0, 0, 0),  # the call's number
        (_JUMP_IF_ABOVE, 0, 1, _FCHMODAT2),
        (_RETURN, 0, 0, ERRNO(errno.ENOSYS)),
    )
    first = b"".join(struct.pack("=HBBI", *step) for step in newer_calls_are_missing)
    _load(first + _program(rules))


def _number(name: str | int) -> int:
    """Return a system call's number, which is negative if this processor or libseccomp lacks it."""
    import pyseccomp

    if isinstance(name, int):
        return name
    return int(pyseccomp.resolve_syscall(pyseccomp.system_arch(), name))


def _add(rules: Any, name: str | int, *conditions: Any, fails_with: int | None = None) -> None:
    """Add a rule to the filter `rules` that allows the system call `name` if `conditions` hold.

    With `fails_with`, the call is skipped instead, and gives that error number (0 is success).
    """
    import pyseccomp

    if (number := _number(name)) >= 0:
        action = pyseccomp.ALLOW if fails_with is None else pyseccomp.ERRNO(fails_with)
        rules.add_rule(action, number, *conditions)


def _program(rules: Any) -> bytes:
    # A Python built for an old C library, as conda's is, has no os.memfd_create.
    with open(call("syscall", _number("memfd_create"), b"filter", 0), "rb", buffering=0) as file:
        rules.export_bpf(file)
        file.seek(0)
        return file.readall()


def _load(program: bytes, flags: int = 0) -> int:
    steps = ctypes.create_string_buffer(program)
    header = struct.pack("HP", len(program) // 8, ctypes.addressof(steps))  # struct sock_fprog
    return call("syscall", _number("seccomp"), _SET_MODE_FILTER, flags, header)
