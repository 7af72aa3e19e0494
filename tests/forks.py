"""Python programs in processes of their own, forked from one that has made the slow imports.

What shows how a program starts, or what it imports, needs a new interpreter instead.
"""

import contextlib
import functools
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil

from tests import forked

_ROOT = Path(__file__).parent.parent
_ADDRESS = "TEST_ZYGOTE"
#: As for the processes of the product, a watcher ends it when our end of a pipe closes.
_LIFELINE = '(read _ </dev/fd/"$0"; kill -9 $$) >/dev/null 2>&1 & exec "$@"'


@contextlib.contextmanager
def zygote(folder):
    """It serves this process and those that inherit its environment."""
    os.environ[_ADDRESS] = address = str(folder / "zygote")
    watched, held = os.pipe()
    argv = ["/bin/sh", "-c", _LIFELINE, str(watched), sys.executable, "-m", "tests.zygote"]
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(address)
        listener.listen()
        # Its `sys.stdout` serves every program, so it must not be a terminal's or a file's.
        process = subprocess.Popen(
            argv, stdin=listener, stdout=subprocess.PIPE, cwd=_ROOT, pass_fds=[watched]
        )
    os.close(watched)
    with process, os.fdopen(held, "wb"):
        yield


def python():
    """The words that take the place of `python`, before `-m MODULE`."""
    return [sys.executable, "-I", "-S", forked.__file__, os.environ[_ADDRESS]]


class Forked(subprocess.Popen):
    """`python -m MODULE`. Signals go to `program`, which is not the child whose id is `pid`."""

    def __init__(self, module, arguments, env, **how):
        self._report, theirs = socket.socketpair()
        with theirs:
            super().__init__(
                [*python(), "-m", module, *map(str, arguments)],
                env=env | {forked.REPORT: str(theirs.fileno())},
                pass_fds=[theirs.fileno()],
                **how,
            )

    @functools.cached_property
    def program(self):
        return psutil.Process(int(self._report.recv(32, socket.MSG_PEEK)))

    def send_signal(self, number):
        if self.poll() is None:
            with contextlib.suppress(psutil.NoSuchProcess):
                self.program.send_signal(number)

    def __exit__(self, *error):
        with self._report:
            self.kill()
            super().__exit__(*error)
