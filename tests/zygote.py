"""Makes the slow imports once, and forks a Python program for each `forked.py` that calls.

Its standard input is the socket that they call.
"""

import atexit
import gc
import importlib
import marshal
import os
import runpy
import select
import signal
import socket
import sys
import tempfile
import traceback

_SLOW = (
    *("flows.service.deploy", "flows.sweep.worker", "flows.prove", "flows.cli.main"),
    *("blocks.provers.claude", "blocks.theorists.claude", "blocks.theorists.symbolic"),
    *("warehouse.db.ingest", "warehouse.report.overview", "warehouse.store.s3", "lean.tools.mcp"),
    *("prefect.flow_engine", "prefect.workers.process", "fastapi.encoders"),
)


def _import_the_slow():
    from flows.cli.launch import quieten_prefect

    quieten_prefect()
    gc.disable()
    for module in _SLOW:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()


def _next_caller(listener):
    """Returns only in a child."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        caller, _ = listener.accept()
        if not os.fork():
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            return caller
        caller.close()


def _supervise(pid, caller):
    # It must outlast a signal to the whole group, which the program may survive.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        caller.send(b"%d" % pid)
        select.select([caller, os.pidfd_open(pid)], [], [])
    finally:
        os.kill(pid, signal.SIGKILL)
    caller.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def _run(arguments, env, cwd):
    """As `python -m` or `python -c`."""
    from prefect.context import refresh_global_settings_context

    signal.signal(signal.SIGINT, signal.default_int_handler)
    os.chdir(cwd)
    # What a command sets for Prefect before it imports it would come too late, so ours stays.
    os.environ.update(env)
    refresh_global_settings_context()
    os.environ.clear()
    os.environ.update(env)
    tempfile.tempdir = None
    how, what, *rest = (word for word in arguments if word != "-u")
    sys.argv = [what, *rest]
    try:
        if how == "-c":
            exec(what, {"__name__": "__main__"})
        else:
            runpy.run_module(what, run_name="__main__")
    except SystemExit as end:
        if isinstance(end.code, int | None):
            return end.code or 0
        print(end.code, file=sys.stderr)
        return 1
    except BaseException:
        traceback.print_exc()
        return 1
    return 0


def _leave(status):
    """After all other exit handlers. Taking the modules apart would copy every shared page."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status[0])


def main():
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    listener, status = socket.socket(fileno=os.dup(0)), [1]
    atexit.register(_leave, status)
    # Many runs of a few tests need no program at all.
    select.select([listener], [], [])
    _import_the_slow()
    with listener:
        caller = _next_caller(listener)
    request, streams, _, _ = socket.recv_fds(caller, 2**20, 3)
    if pid := os.fork():
        try:
            _supervise(pid, caller)
        finally:
            os._exit(0)
    caller.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    status[0] = _run(*marshal.loads(request))


if __name__ == "__main__":
    main()
