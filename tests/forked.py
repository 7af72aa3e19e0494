"""Stands in for `python`: `forked.py SOCKET ARGUMENTS` has the zygote at SOCKET run the program.

The program gets this process's streams, folder and environment, and gives it its exit status.
It is killed if this process ends first. Only light modules are imported here.
"""

import marshal
import os
import signal
import socket
import sys

#: Names a descriptor to which the program's process id is written.
REPORT = "FORKED_REPORT"

if __name__ == "__main__":
    # Ctrl-C reaches the program itself, which needs time to clean up.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    report = os.environ.pop(REPORT, None)
    channel = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
    channel.connect(sys.argv[1])
    request = marshal.dumps((sys.argv[2:], dict(os.environ), os.getcwd()))  # noqa: PTH109
    socket.send_fds(channel, [request], [0, 1, 2])
    pid = channel.recv(32)
    if report:
        os.write(int(report), pid)
    status = int(channel.recv(32))
    if status < 0:
        os.kill(os.getpid(), -status)
    sys.exit(status)
