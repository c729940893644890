"""Slow uploads, proxies and the limit on connections."""

import shutil
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import httpx
import pytest
from support.hosts import lacking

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


@pytest.mark.parametrize("is_trusted", [True, False])
def test_submit_trusts_the_certificates_that_the_system_trusts(tmp_path, monkeypatch, is_trusted):
    if not shutil.which("openssl"):
        lacking("openssl")
    create = (
        "openssl req -x509 -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes "
        "-keyout key.pem -out site.pem -subj /CN=contest -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(create.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "site.pem", tmp_path / "key.pem")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    if is_trusted:  # this variable tells OpenSSL where the system's store is
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "site.pem"))
    with socket.create_server(("127.0.0.1", 0)) as server, ThreadPoolExecutor() as pool:
        address = f"https://127.0.0.1:{server.getsockname()[1]}"
        with closing(Client(address, "token")) as client:
            sending, heard = pool.submit(client.submit, "bot.py", b"x"), b""
            plain = server.accept()[0]
            with suppress(OSError), tls.wrap_socket(plain, server_side=True) as connection:
                heard = connection.recv(100)
            assert heard.startswith(b"POST /api/submissions") == is_trusted
            assert ("CERTIFICATE_VERIFY_FAILED" in str(sending.exception())) != is_trusted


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
