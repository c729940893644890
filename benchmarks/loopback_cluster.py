"""A real Dask scheduler and workers on loopback, started as the manual says."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
from waiting import wait_until

DASK = (sys.executable, "-m", "dask")


def certificates(folder, *names):
    """An authority of its own in ca.pem, and NAME.pem with NAME.key for each name."""

    def issue(name, *options):
        key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes")
        files = ("-keyout", f"{name}.key", "-out", f"{name}.pem", "-subj", f"/CN={name}")
        command = ["openssl", "req", "-x509", "-days", "2", *key, *files, *options]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)

    folder.mkdir(parents=True)
    issue("ca", "-addext", "keyUsage=critical,keyCertSign")
    for name in names:
        issue(name, "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE")
    return folder


def client_settings(keys):
    prefix = "DASK_DISTRIBUTED__COMM__TLS__"
    files = {
        "CA_FILE": "ca.pem",
        "CLIENT__CERT": "coordinator.pem",
        "CLIENT__KEY": "coordinator.key",
    }
    return {prefix + name: str(keys / file) for name, file in files.items()}


class Cluster:
    """`keys` is a folder of `certificates` for scheduler, worker and coordinator."""

    def __init__(self, folder, keys=None):
        self.folder = Path(folder)
        self.keys = keys
        self.processes = {}
        found = self.folder / "scheduler" / "address.json"
        options = ("--port", "0", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", found)
        self.scheduler = self._start("scheduler", "scheduler", options)
        wait_until(lambda: found.exists() and found.read_text().endswith("}"))
        self.address = json.loads(found.read_text())["address"]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for name in list(self.processes):
            self.kill(name)

    def add_worker(self, name, *options, threads=1, preload=None, env=None):
        """`preload` is Python source that runs in the worker first. See also `wait_for`."""
        if preload:
            self.folder.joinpath(f"{name}_preload.py").write_text(preload)
            options += ("--preload", self.folder / f"{name}_preload.py")
        own = ("--nthreads", threads, "--no-nanny", "--dashboard-address", "127.0.0.1:0")
        folder = ("--local-directory", self.folder / name / "dask")
        return self._start(name, "worker", (self.address, *own, *folder, *options), env)

    def wait_for(self, *names):
        wait_until(lambda: all("Registered to" in self.log(name) for name in names))

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def children(self, name):
        """Its slots, their nurseries and the bots."""
        return self.processes[name].children(recursive=True)

    def kill(self, name, *, with_children=False):
        process = self.processes.pop(name)
        with suppress(psutil.NoSuchProcess):
            for one in (process, *(process.children(recursive=True) if with_children else ())):
                with suppress(psutil.NoSuchProcess):
                    one.kill()
        process.wait()

    def _start(self, name, role, options, env=None):
        home = self.folder / name
        (home / "tmp").mkdir(parents=True)
        options += ("--host", "127.0.0.1", "--no-dashboard")
        if self.keys:
            options += ("--protocol", "tls", "--tls-ca-file", self.keys / "ca.pem")
            options += ("--tls-cert", self.keys / f"{role}.pem")
            options += ("--tls-key", self.keys / f"{role}.key")
        with open(self.folder / f"{name}.log", "w") as log:
            self.processes[name] = psutil.Popen(
                [*DASK, role, *map(str, options)],
                cwd=home,
                env=os.environ | {"HOME": str(home), "TMPDIR": str(home / "tmp")} | (env or {}),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        return self.processes[name]
