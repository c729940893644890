"""Puts the live site on a port."""

import errno
import ipaddress
import logging
import socket
from collections.abc import Collection
from typing import Any, Final

from flask import Flask, Response, request
from waitress.buffers import OverflowableBuffer
from waitress.channel import HTTPChannel
from waitress.parser import HTTPRequestParser
from waitress.server import create_server

from arena.errors import ArenaError

_SMALL_REQUEST: Final = 1024  # bytes
_READ_PAST_LIMIT: Final = 1 << 30  # bytes


class WebServer:
    """It listens from the moment that it is made, and answers once `run` is called."""

    def __init__(self, host: str, port: int, names: Collection[str] = ()) -> None:
        """It answers to IP addresses, to localhost, to `host` and to `names`."""
        self._listener = _listen(host, port)
        bound, port = self._listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.local = address.is_loopback
        own_name = socket.gethostname()
        shown = own_name if address.is_unspecified else host
        self.url = f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"
        self._names = [host, *names, *(() if self.local else (own_name, f"{own_name}.local"))]

    def run(self, app: Flask, proxy: str | None = None) -> None:
        """Returns after Ctrl-C. `proxy` is the IP address whose word on the visitor's is taken.

        Only an `app` with a MAX_CONTENT_LENGTH is sent uploads.
        """
        _answer_only_to(app, self._names)
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
        largest = app.config["MAX_CONTENT_LENGTH"]
        server: Any = create_server(
            app,
            sockets=[self._listener],
            ident="arena",
            connection_limit=500,  # a browser keeps up to six open, and a class has sixty
            asyncore_use_poll=True,
            channel_timeout=30,
            max_request_body_size=largest + _READ_PAST_LIMIT if largest else _SMALL_REQUEST,
            trusted_proxy=proxy,
            trusted_proxy_headers="x-forwarded-for" if proxy else "",
        )
        if largest:
            server.channel_class = _keeping_at_most(largest)
        server.run()

    def close(self) -> None:
        self._listener.close()


def _keeping_at_most(largest: int) -> type[HTTPChannel]:
    """Reads a larger body to its end and drops it, so that the application can say why not.

    Waitress by itself hangs up on the sender, to whom that looks like a broken network.
    """

    class Body(OverflowableBuffer):
        length = 0

        def append(self, s: bytes) -> None:
            self.length += len(s)
            if self.length <= largest:
                super().append(s)

        def __len__(self) -> int:
            return self.length

    class Parser(HTTPRequestParser):
        def parse_header(self, header_plus: bytes) -> None:
            super().parse_header(header_plus)
            if self.body_rcv is not None:
                self.body_rcv.buf = Body(self.adj.inbuf_overflow)

    class Channel(HTTPChannel):
        parser_class = Parser

    return Channel


def _answer_only_to(app: Flask, host_names: Collection[str]) -> None:
    """Otherwise any web page could point a name of its own at this port, and read the results."""
    names = {name.lower().rstrip(".") for name in ("localhost", *host_names)}

    def check_host() -> Response | None:
        if _is_ours(request.headers.get("Host", ""), names):
            return None
        text = "This server does not answer to that name. Start it with --allow-host NAME.\n"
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
            why = "that needs more rights. Give a --port above 1023"
        else:
            why = "that is not an address of this computer. Check --host"
        raise ArenaError(f"Cannot listen on {host}, port {port}: {why}.") from None
