"""Slow uploads, proxies and the limit on connections."""

import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import pytest

from arena import system
from arena.contest import client as client_module
from arena.contest.client import Client
from arena.web.server import connection_limit


@pytest.mark.parametrize(("files", "connections"), [(256, 78), (1 << 20, 500)])
def test_connections_fit_the_limit_on_open_files_and_are_bounded(monkeypatch, files, connections):
    monkeypatch.setattr(system, "allow_descriptors", lambda wanted: files)
    assert connection_limit() == connections


def test_submit_goes_through_the_proxy_of_the_environment(monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as proxy, ThreadPoolExecutor() as pool:
        monkeypatch.setenv("https_proxy", f"http://127.0.0.1:{proxy.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with closing(Client("https://contest.invalid", "token")) as client:
            sending = pool.submit(client.submit, "bot.py", b"x")
            with proxy.accept()[0] as connection:
                assert connection.recv(100).startswith(b"CONNECT contest.invalid:443")
            assert "Cannot reach" in str(sending.exception())


def test_an_upload_may_take_longer_than_the_timeout_while_it_makes_progress(monkeypatch):
    timeout, megabytes = 2.0, 48  # far more than the system's buffers hold
    monkeypatch.setattr(client_module, "_TIMEOUT", httpx.Timeout(timeout))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        server.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1 << 16)
        with closing(Client(f"http://127.0.0.1:{server.getsockname()[1]}", "token")) as client:
            sending = pool.submit(client.submit, "bot.zip", bytes(megabytes << 20))
            with server.accept()[0] as connection, connection.makefile("rb") as request:
                headers = list(iter(request.readline, b"\r\n"))
                (left,) = (int(h[15:]) for h in headers if h.startswith(b"Content-Length:"))
                while left and (piece := request.read(min(left, 1 << 20))):
                    left -= len(piece)
                    time.sleep(1.25 * timeout / megabytes)
                connection.sendall(b'HTTP/1.0 202 Accepted\r\n\r\n{"id": 1, "status": "queued"}')
            assert sending.result()["status"] == "queued"
