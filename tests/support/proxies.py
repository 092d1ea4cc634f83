"""A proxy on loopback that adds a header, as one that signs people in does."""

import select
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import BaseRequestHandler, ThreadingTCPServer


@contextmanager
def proxy(port, source, header):
    """It connects from `source`, and adds `header` to each connection's first request."""

    class Relay(BaseRequestHandler):
        def handle(self):
            near = self.request
            with (
                suppress(OSError),
                socket.create_connection(("127.0.0.1", port), 60, (source, 0)) as far,
            ):
                far.sendall(near.recv(1 << 16).replace(b"\r\n", b"\r\n" + header, 1))
                while True:
                    ready = select.select([near, far], [], [])[0][0]
                    if not (data := ready.recv(1 << 16)):
                        return
                    (far if ready is near else near).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
