"""Gives one set of names to everything that differs between operating systems.

`posix` and `windows` each define the first group of names. `procfs` measures processes where Linux
shows them in /proc, and `portable` does so everywhere else. Starting and confining a bot differs
too; `arena.sandbox.native` handles that.
"""

import sys
from typing import TYPE_CHECKING

from arena.system import procfs

if sys.platform == "win32":
    from arena.system import windows as _native
else:
    from arena.system import posix as _native

if TYPE_CHECKING or procfs.is_there():
    _meter = procfs
else:
    from arena.system import portable as _meter

from arena.system.locks import locked as locked
from arena.system.shared import CpuCredit as CpuCredit
from arena.system.shared import Footprint as Footprint
from arena.system.shared import windows_name_problem as windows_name_problem

# Files
hold_folder = _native.hold_folder
is_abandoned = _native.is_abandoned
is_private = _native.is_private
may_write = _native.may_write
name_problem = _native.name_problem
replace = _native.replace
remove_by_force = _native.remove_by_force
user_cache = _native.user_cache
short_temporary_folder = _native.short_temporary_folder
SQLITE_WITHOUT_LOCKS = _native.SQLITE_WITHOUT_LOCKS

# Programs
PROGRAM_SUFFIXES = _native.PROGRAM_SUFFIXES
program_folders = _native.program_folders
join_command = _native.join_command

# Talking to a process, or a person
Incoming = _native.Incoming
Outgoing = _native.Outgoing
Listener = _native.Listener
PRIVATE_SOCKETS = _native.PRIVATE_SOCKETS
is_terminal = _native.is_terminal
read_keyboard = _native.read_keyboard
output_encoding = _native.output_encoding
READER_GONE = _native.READER_GONE

# Controlling a process
FORKS = _native.FORKS
STOP_SIGNALS = _native.STOP_SIGNALS
HOSTS_EXITS = _native.HOSTS_EXITS
spawn_python = _native.spawn_python
inherited_connection = _native.inherited_connection
limit_self = _native.limit_self
run_as_batch = _native.run_as_batch
freeze = _native.freeze
request_stack = _native.request_stack
show_stack_on_request = _native.show_stack_on_request
OwnWaits = _native.OwnWaits

# The host's limits
usable_cores = _native.usable_cores
most_processes = _native.most_processes
allow_descriptors = _native.allow_descriptors

# Measuring
CPU_STEP = _native.CPU_STEP
cpu_seconds = _meter.cpu_seconds
reaped_cpu_seconds = _meter.reaped_cpu_seconds
kept_waiting = _meter.kept_waiting
wants_core = _meter.wants_core
group = _meter.group
footprint = _meter.footprint
deleted_but_held = _meter.deleted_but_held
host_memory = _meter.host_memory
