"""Control groups are imitated by files, laid out as the kernel's manual describes them."""

import os
import subprocess
import sys

import pytest
from support.hosts import AS_ORDINARY_USER

from arena import system
from arena.sandbox import capacity

MB = 1 << 20
V2 = {
    "proc/self/cgroup": "0::/class/run\n",
    "proc/self/mountinfo": "30 1 0:26 / {0}/groups rw shared:4 - cgroup2 cgroup2 rw\n",
    "groups/class/run/pids.max": "max\n",
    "groups/class/run/memory.max": "max\n",
    "groups/class/pids.max": "50\n",
    "groups/class/pids.current": "43\n",
    "groups/class/memory.max": f"{100 * MB}\n",
    "groups/class/memory.current": f"{90 * MB}\n",
    "groups/class/memory.stat": f"anon 1\nactive_file {5 * MB}\ninactive_file {15 * MB}\n",
}
V1_IN_A_CONTAINER = {
    "proc/self/cgroup": "8:pids:/box/1\n4:cpu,memory:/box/1\n",
    "proc/self/mountinfo": "30 1 0:26 /box/1 {0}/pids rw - cgroup cgroup rw,pids\n"
    "31 1 0:27 /box/1 {0}/memory rw - cgroup cgroup rw,cpu,memory\n",
    "pids/pids.max": "50\n",
    "pids/pids.current": "43\n",
    "memory/memory.limit_in_bytes": f"{100 * MB}\n",
    "memory/memory.usage_in_bytes": f"{90 * MB}\n",
    "memory/memory.stat": f"inactive_file 1\ntotal_inactive_file {20 * MB}\n",
}


@pytest.mark.parametrize("files", [V2, V1_IN_A_CONTAINER])
def test_the_tightest_limit_is_found_and_named(project, monkeypatch, files):
    for path, text in files.items():
        project.write(path, text.format(project.folder))
    monkeypatch.setattr(capacity, "_PROC", project.folder / "proc")
    processes, memory = capacity.process_room(), capacity.memory_room()
    assert (processes.left, memory.left) == (7, 30 * MB)
    assert "pids.max" in processes.limit and "100 MB" in memory.limit
    monkeypatch.setattr(system, "host_memory", lambda: (1000 * MB, 2 * MB))
    assert capacity.memory_room().left == 2 * MB


FILL_THE_ROOM = """
import resource, threading
from arena.sandbox.capacity import process_room
resource.setrlimit(resource.RLIMIT_NPROC, (40, 40))
room, started = process_room(), 0
try:
    while started < 100:
        threading.Thread(target=threading.Event().wait, daemon=True).start()
        started += 1
except RuntimeError:
    print(room.left, started, process_room().left, room.limit)
"""


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs a user who runs nothing else")
def test_the_room_under_ulimit_is_what_the_kernel_then_gives():
    as_unused_user = [word.replace("65534", "64917") for word in AS_ORDINARY_USER]
    said = subprocess.check_output(
        [*as_unused_user, sys.executable, "-c", FILL_THE_ROOM], text=True
    )
    assert said.startswith("39 39 0 ") and "ulimit -u" in said
