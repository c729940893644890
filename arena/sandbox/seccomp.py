"""seccomp: which system calls a process may make. Whatever is not listed here is denied."""

import errno
import fcntl
import os
import socket
import termios
from functools import cache
from typing import Any, Final, Literal

from arena.sandbox.kernel import LINUX, call

Profile = Literal["python", "program", "build"]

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
# Their arguments cannot be inspected. Told that they do not exist, callers use the older call.
_MISSING: Final = ("clone3", "openat2", "io_uring_setup", "futex_waitv")
# Compilers set modes and times on their output. Landlock cannot limit these to one folder.
# make sets its ids to what they already are, before every command.
_IGNORED_IN_BUILDS: Final = (
    *("chmod", "fchmod", "fchmodat", "utimensat", "flock"),
    *("setresuid", "setresgid"),
)

_CLONE_PARENT, _CLONE_THREAD, _CLONE_NAMESPACES = 0x8000, 0x10000, 0x7E020000
_FUTEX_PRIVATE, _FUTEX_WAITS, _FUTEX_WAKES = 128, (0, 9), (1, 10)
_PR_SET_SECCOMP, _FILTER_MODE = 22, 2
_HARMLESS_PRCTLS: Final = (15, 16, 0x53564D41)  # set and get a thread's name; name a mapping
# No locks, which twins could pass notes with, and no F_SETOWN, which sends signals.
_HARMLESS_FCNTLS: Final = ("F_DUPFD", "F_DUPFD_CLOEXEC", "F_GETFD", "F_SETFD", "F_GETFL", "F_SETFL")
_HARMLESS_IOCTLS: Final = ("FIONBIO", "FIONREAD", "FIOCLEX", "FIONCLEX", "TCGETS", "TIOCGWINSZ")


def unavailable() -> str | None:
    """Why this host cannot filter system calls, or None if it can."""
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
        return "libseccomp was not found; install your system's libseccomp2 package"
    return None


@cache
def prepared() -> Any:
    """The rules that all processes share. Made once, before forking, since that takes a while."""
    import pyseccomp
    from pyseccomp import EQ, MASKED_EQ, Arg

    rules = pyseccomp.SyscallFilter(pyseccomp.ERRNO(errno.EPERM))
    rules.set_attr(pyseccomp.Attr.ACT_BADARCH, pyseccomp.KILL_PROCESS)
    for name in _ALLOWED:
        _add(rules, name)
    for name in _MISSING:
        _add(rules, name, fails_with=errno.ENOSYS)
    # libzmq aborts unless this succeeds. For real, it would let a bot starve itself off the clock.
    _add(rules, "sched_setscheduler", fails_with=0)
    for name, flags in (("open", 1), ("openat", 2)):
        # Older Landlock lets O_RDONLY | O_TRUNC empty any file that can be read.
        _add(rules, name, Arg(flags, MASKED_EQ, os.O_TRUNC, 0))
        for mode in (os.O_WRONLY, os.O_RDWR):
            _add(rules, name, Arg(flags, MASKED_EQ, os.O_ACCMODE, mode))
    for name in ("futex", "futex_time64"):
        # A shared futex on a library's page would let twins wake each other. Joining a thread
        # waits on one, and it is the kernel that wakes it.
        _add(rules, name, Arg(1, MASKED_EQ, _FUTEX_PRIVATE, _FUTEX_PRIVATE))
        for operation in _FUTEX_WAITS:
            _add(rules, name, Arg(1, MASKED_EQ, 0xFF, operation))
        for operation in _FUTEX_WAKES:
            _add(rules, name, Arg(1, MASKED_EQ, 0xFF, operation), fails_with=0)
    for command in _HARMLESS_FCNTLS:
        _add(rules, "fcntl", Arg(1, EQ, getattr(fcntl, command)))
        _add(rules, "fcntl64", Arg(1, EQ, getattr(fcntl, command)))
    for request in _HARMLESS_IOCTLS:
        _add(rules, "ioctl", Arg(1, EQ, getattr(termios, request)))
    for option in _HARMLESS_PRCTLS:
        _add(rules, "prctl", Arg(0, EQ, option))
    _add(rules, "prlimit64", Arg(0, EQ, 0))
    # asyncio needs a pair. A datagram pair could send to any address.
    pair = Arg(0, EQ, socket.AF_UNIX), Arg(1, MASKED_EQ, 0xF, socket.SOCK_STREAM)
    _add(rules, "socketpair", *pair)
    return rules


def restrict(profile: Profile) -> None:
    """Call once, in the process that is to be confined."""
    from pyseccomp import EQ, MASKED_EQ, Arg

    rules = prepared()
    for name in ("kill", "tgkill"):
        _add(rules, name, Arg(0, EQ, os.getpid()))
    if profile != "python":
        _add(rules, "execve")
    if profile == "build":
        _add(rules, "clone", Arg(0, MASKED_EQ, _CLONE_NAMESPACES | _CLONE_PARENT, 0))
        _add(rules, "fork")
        _add(rules, "vfork")
        for name in _IGNORED_IN_BUILDS:
            _add(rules, name, fails_with=0)
        for command in (fcntl.F_SETLK, fcntl.F_SETLKW):
            _add(rules, "fcntl", Arg(1, EQ, command), fails_with=0)
        # Rust starts a process with such a pair, which can send only to its other end.
        packets = Arg(1, MASKED_EQ, 0xF, socket.SOCK_SEQPACKET)
        _add(rules, "socketpair", Arg(0, EQ, socket.AF_UNIX), packets)
    else:
        _add(rules, "clone", Arg(0, MASKED_EQ, _CLONE_THREAD | _CLONE_NAMESPACES, _CLONE_THREAD))
    rules.load()


def _add(rules: Any, name: str, *conditions: Any, fails_with: int | None = None) -> None:
    import pyseccomp

    number = pyseccomp.resolve_syscall(pyseccomp.system_arch(), name)
    if number >= 0:  # otherwise this processor, or this libseccomp, has no such call
        action = pyseccomp.ALLOW if fails_with is None else pyseccomp.ERRNO(fails_with)
        rules.add_rule(action, number, *conditions)
