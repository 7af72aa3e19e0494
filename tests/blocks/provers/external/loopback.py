"""A network namespace that has only loopback, and sockets that listen inside it."""

import asyncio
import contextlib
import fcntl
import shlex
import socket
import struct
import subprocess
import sys
from dataclasses import dataclass
from urllib.parse import urlsplit

_SET_FLAGS, _UP = 0x8914, 0x1


@dataclass(frozen=True)
class Namespace:
    #: The words that run a command inside it.
    enter: list[str]
    _channel: socket.socket

    def listener(self):
        """A socket keeps its namespace, so this process can serve what runs inside."""
        self._channel.send(b"?")
        return socket.socket(fileno=socket.recv_fds(self._channel, 1, 1)[1][0])

    @contextlib.asynccontextmanager
    async def relayed(self, url):
        """The address, inside, of one of the tests' own servers."""
        target = urlsplit(url)

        async def pipe(reader, writer):
            with contextlib.closing(writer), contextlib.suppress(ConnectionError):
                while data := await reader.read(2**16):
                    writer.write(data)

        async def relay(reader, writer):
            back, forth = await asyncio.open_connection(target.hostname, target.port)
            await asyncio.gather(pipe(reader, forth), pipe(back, writer))

        listener = self.listener()
        async with await asyncio.start_server(relay, sock=listener):
            yield target._replace(netloc=f"127.0.0.1:{listener.getsockname()[1]}").geturl()

    def wrap(self, program, script):
        """Write a script that runs `program` inside."""
        script.write_text(f'#!/bin/sh\nexec {shlex.join([*self.enter, str(program)])} "$@"\n')
        script.chmod(0o755)
        return script


@contextlib.contextmanager
def loopback_only():
    ours, theirs = socket.socketpair()
    argv = ["unshare", "--map-root-user", "--net", sys.executable, "-I", __file__]
    with subprocess.Popen(argv, stdin=theirs, env={"PATH": "/usr/bin:/bin"}) as holder, ours:
        theirs.close()
        assert ours.recv(1), "The namespace could not be made."
        enter = ["nsenter", f"--target={holder.pid}", "--user", "--net", "--preserve-credentials"]
        yield Namespace(enter, ours)


def _hold():
    with socket.socket() as control:
        fcntl.ioctl(control, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
    channel = socket.socket(fileno=0)
    channel.send(b"!")
    while channel.recv(1):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            socket.send_fds(channel, [b"!"], [listener.fileno()])


if __name__ == "__main__":
    _hold()
