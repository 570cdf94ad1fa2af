"""Loopback ports that stay ours, and a TCP proxy that can become a black hole."""

from __future__ import annotations

import contextlib
import socket
import threading

LOOPBACK = "127.0.0.1"


class Port:
    """A free port. Its server can stop and start again, and nothing else is given it meanwhile."""

    def __init__(self) -> None:
        self.holder = socket.socket()
        self.holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self.holder.bind((LOOPBACK, 0))
        self.number: int = self.holder.getsockname()[1]

    def release(self) -> None:
        self.holder.close()


def shut(end: socket.socket, how: int = socket.SHUT_RDWR) -> None:
    with contextlib.suppress(OSError):
        end.shutdown(how)


class Relay:
    """While it is cut, no byte passes either way, and neither side hears if the other hangs up."""

    def __init__(self, target: int) -> None:
        self.target = target
        self.port = Port()
        self.passing = threading.Event()
        self.passing.set()
        self.marker: bytes | None = None
        self.midway = False
        self.ends: set[socket.socket] = set()
        self.listener: socket.socket | None = None
        self.listen()

    def listen(self) -> None:
        if not self.listener:
            self.listener = socket.create_server((LOOPBACK, self.port.number))
            threading.Thread(target=self.accept, args=(self.listener,), daemon=True).start()

    def refuse(self) -> None:
        """Turns new connections away, as the port of a dead server does."""
        if self.listener:
            shut(self.listener)
            self.listener = None

    def cut(self) -> None:
        self.passing.clear()

    def cut_at(self, marker: bytes, midway: bool) -> None:
        """Cuts when a client sends these bytes: just before them, or before the whole packet."""
        self.midway, self.marker = midway, marker

    def heal(self, deliver: bool = True) -> None:
        """What was held up arrives late, as TCP would have it, or is lost with its connection."""
        if not deliver:
            for end in self.ends.copy():
                shut(end)
        self.marker = None
        self.passing.set()

    def close(self) -> None:
        self.refuse()
        self.heal(deliver=False)
        self.port.release()

    def accept(self, listener: socket.socket) -> None:
        with listener, contextlib.suppress(OSError):
            while True:
                near = listener.accept()[0]
                threading.Thread(target=self.serve, args=(near,), daemon=True).start()

    def serve(self, near: socket.socket) -> None:
        with near, socket.socket() as far, contextlib.suppress(OSError):
            self.ends.update((near, far))
            try:
                self.passing.wait()
                far.connect((LOOPBACK, self.target))
                for end in near, far:
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                back = threading.Thread(target=self.pump, args=(far, near, False), daemon=True)
                back.start()
                self.pump(near, far, True)
                back.join()
            finally:
                self.ends.difference_update((near, far))

    def pump(self, source: socket.socket, sink: socket.socket, from_client: bool) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                self.passing.wait()
                if from_client and (marker := self.marker) and marker in data:
                    self.cut()
                    place = data.index(marker) if self.midway else 0
                    sink.sendall(data[:place])
                    data = data[place:]
                    self.passing.wait()
                sink.sendall(data)
        self.passing.wait()
        shut(sink, socket.SHUT_WR)
