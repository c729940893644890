"""Puts the live site on a port."""

import errno
import ipaddress
import logging
import socket
from collections.abc import Collection
from pathlib import Path

from waitress.server import create_server

from arena.errors import ArenaError
from arena.results.store.database import NoResults
from arena.web.app import Watcher, create_app
from arena.web.settings import Settings


class Server:
    """It listens from the moment that it is made, and answers once `run` is called."""

    def __init__(
        self, db_path: Path, settings: Settings, host: str, port: int, names: Collection[str] = ()
    ) -> None:
        watcher = Watcher(db_path, settings)
        self.waiting_for: str | None = None  # why there is nothing to show yet
        try:
            with watcher.reading():
                pass
        except NoResults as error:
            self.waiting_for = str(error)
        listener = _listen(host, port)
        bound, port = listener.getsockname()[:2]
        address = ipaddress.ip_address(bound)
        self.local = address.is_loopback
        own_name = socket.gethostname()
        shown = own_name if address.is_unspecified else host
        self.url = f"http://[{shown}]:{port}/" if ":" in shown else f"http://{shown}:{port}/"
        known = [host, *names, *(() if self.local else (own_name, f"{own_name}.local"))]
        logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a short queue is no news
        self._server = create_server(
            create_app(watcher, known),
            sockets=[listener],
            ident="arena",
            connection_limit=500,  # a browser keeps up to six open, and a class has sixty
            asyncore_use_poll=True,
            channel_timeout=30,
            max_request_body_size=1024,
        )

    def run(self) -> None:
        """Returns after Ctrl-C."""
        self._server.run()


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
