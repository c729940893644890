"""What needs no running cluster: failures to connect, and a worker's cache of bots."""

import socket
import sys
import threading

import msgspec
import pytest
from support.cluster_runs import play, stored_runs, with_bots
from support.project import Project

from arena.errors import ArenaError
from arena.referee.workers.cluster import cache
from arena.referee.workers.cluster.orders import Listing
from arena.roster.bundle import Bundle


@pytest.mark.parametrize("server", ["closed", "silent", "web"])
def test_an_unreachable_scheduler_is_a_clear_error(project, server, monkeypatch):
    def answer():
        with held.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 400 Bad Request\r\n\r\n")

    monkeypatch.setattr("arena.referee.workers.cluster.link.CONNECT_SECONDS", 0.5)
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        if server != "closed":
            held.listen()
        if server == "web":
            threading.Thread(target=answer, daemon=True).start()
        address = f"127.0.0.1:{held.getsockname()[1]}"
        reason = (
            "nothing listens"
            if server == "closed"
            else "the program .* does not answer like a Dask scheduler"
        )
        with pytest.raises(ArenaError, match=f"Dask scheduler at {address}: {reason}"):
            play(with_bots(project), address)
    assert stored_runs(project) == 0


@pytest.mark.parametrize(
    "address", ["", "no-port", "tcp://", "http://127.0.0.1:0", "127.0.0.1:70000", "a b:0", "\x1b:0"]
)
def test_a_bad_address_is_refused(project, address):
    with pytest.raises(ArenaError, match="is not a scheduler's address"):
        play(with_bots(project), address)


def test_without_dask_the_error_names_the_extra(project):
    no_dask = "import sys; sys.modules['dask'] = None; from arena.cli import main; main()"
    bare = with_bots(Project(project.folder, prefix=(sys.executable, "-c", no_dask)))
    assert "'.[cluster]'" in bare.run("tournament", "--cluster", "no-port", status=1).stderr
    assert stored_runs(project) == 0


def test_the_cache_is_bounded_and_notices_damage(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "SPARE_BYTES", 2500)
    bundles = [Bundle("bot", {"bot.py": bytes([number]) * 1000}) for number in range(5)]
    for bundle in bundles:
        cache.store(tmp_path, bundle.digest, cache.packed(bundle))
    used = bundles[0]
    cache.prune(tmp_path, in_use={used.digest})
    assert len(cache.lacking(tmp_path, [bundle.digest for bundle in bundles])) == 2

    cached = cache.CachedBundles(tmp_path)
    cached.admit(msgspec.Raw(msgspec.msgpack.encode([Listing.of(used)])))
    assert cached[used.entrant] == used
    cache.store(tmp_path, used.digest, cache.packed(bundles[1]))
    with pytest.raises(ArenaError, match="damaged"):
        cached[used.entrant]
    assert cache.lacking(tmp_path, [used.digest]) == [used.digest]
