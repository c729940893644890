"""The HTTP server for the live site, a contest's site and `arena play --web`."""

import errno
import ipaddress
import logging
import socket
from collections import Counter
from collections.abc import Callable, Collection
from typing import Any, Final

from flask import Flask, Response, request
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from arena import system
from arena.errors import ArenaError

_SMALL_REQUEST: Final = 1024  # bytes
_READ_PAST_LIMIT: Final = 1 << 30  # bytes
_THREADS: Final = 12
_MOST_CONNECTIONS: Final = 500  # a browser keeps up to six open, and a class has sixty browsers
_KEPT_FREE: Final = 8  # connections, so that the server always accepts a new one
_FILES_EACH: Final = 2  # a connection's socket, and a temporary file for a large body
_OTHER_FILES: Final = 100  # for the database, the templates and the log


class WebServer:
    """A server that listens from the moment it is created, and answers once `run` is called."""

    def __init__(self, host: str, port: int, names: Collection[str] = ()) -> None:
        """Start listening on `host` and `port`.

        A request is answered only if its Host header is an IP address, localhost, `host` or one of
        `names`. A server that other computers can reach also accepts this computer's own name.
        """
        self._listener = _listen(host, port)
        bound, port = self._listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.local = address.is_loopback
        own_name = socket.gethostname()
        shown = own_name if address.is_unspecified else host
        self.url = f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"
        self._names = [host, *names, *(() if self.local else (own_name, f"{own_name}.local"))]

    def run(self, app: Flask, proxy: str | None = None) -> None:
        """Serve until Ctrl-C. `proxy` is the IP address whose header X-Forwarded-For is trusted.

        The app may set BODY_LIMIT in its configuration to a function that takes a path and returns
        the most bytes that a request to that path may have.
        """
        _answer_only_to(app, self._names)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is normal
        body_limit = app.config.get("BODY_LIMIT")
        connections = connection_limit()
        server: Any = create_server(
            app,
            sockets=[self._listener],
            ident="arena",
            threads=_THREADS,
            connection_limit=connections,
            asyncore_use_poll=True,
            channel_timeout=30,
            max_request_body_size=_READ_PAST_LIMIT if body_limit else _SMALL_REQUEST,
            trusted_proxy=proxy,
            trusted_proxy_headers="x-forwarded-for" if proxy else "",
        )
        server.channel_class = _channel_class(body_limit, connections - _KEPT_FREE)
        server.run()

    def close(self) -> None:
        self._listener.close()


def connection_limit() -> int:
    """Return how many connections the server accepts, within the limit on open files.

    A high limit on files does not raise it, because each open connection slows every request.
    """
    files = system.allow_descriptors(_MOST_CONNECTIONS * _FILES_EACH + _OTHER_FILES)
    fitting = (files - _OTHER_FILES) // _FILES_EACH
    return max(2 * _KEPT_FREE, min(fitting, _MOST_CONNECTIONS))


def _channel_class(body_limit: Callable[[str], int] | None, most: int) -> type[HTTPChannel]:
    """Return waitress's class for a connection, with two changes.

    A body that is too large is read to its end and dropped, so that the app can explain the limit.
    Waitress would hang up instead, which looks like a broken network to the sender.

    When there are more than `most` connections, the client that has the most idle connections loses
    the connection that has been idle longest. So a client that holds connections open cannot keep
    others out.

    These classes are private to waitress, which is why pyproject.toml bounds its version.
    """

    class Body(OverflowableBuffer):
        length = room = 0

        def append(self, s: bytes) -> None:
            self.length += len(s)
            if self.length <= self.room:
                super().append(s)

        def __len__(self) -> int:
            return self.length

    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None and body_limit:
                self.body_rcv.buf = body = Body(self.adj.inbuf_overflow)
                body.room = body_limit(self.path)  # type: ignore[attr-defined]

    class Channel(HTTPChannel):
        parser_class = Parser

        def __init__(self, server: Any, *arguments: Any, **keywords: Any) -> None:
            super().__init__(server, *arguments, **keywords)
            if len(server.active_channels) > most:
                unserved = [one for one in server.active_channels.values() if not one.requests]
                counts = Counter(one.addr[0] for one in unserved)
                min(unserved, key=lambda c: (-counts[c.addr[0]], c.last_activity)).handle_close()

    return Channel


def _answer_only_to(app: Flask, host_names: Collection[str]) -> None:
    """Make `app` refuse requests that are addressed to a host name outside `host_names`.

    Without this, another web site could point its name at this server and read the results (DNS
    rebinding).
    """
    names = {name.lower().rstrip(".") for name in ("localhost", *host_names)}

    def check_host() -> Response | None:
        if _is_ours(request.headers.get("Host", ""), names):
            return None
        text = (
            "This server does not accept that host name. The person who runs it can allow the "
            "name with --allow-host NAME.\n"
        )
        return Response(text, 400, mimetype="text/plain")

    app.before_request_funcs.setdefault(None, []).insert(0, check_host)


def _is_ours(host: str, names: Collection[str]) -> bool:
    name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return name.lower().rstrip(".") in names
    return True


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except (OSError, TypeError) as error:  # a TypeError is a name that cannot be encoded
        code = getattr(error, "errno", None)
        if code == errno.EADDRINUSE:
            why = "another program is using it. Give another --port, or --port 0 for any free one"
        elif code == errno.EACCES:
            why = "that port needs administrator rights. Give a --port above 1023"
        else:
            why = "that is not an address of this computer. Check --host"
        raise ArenaError(f"Cannot listen on {host}, port {port}: {why}.") from None
