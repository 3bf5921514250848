"""Starts `scrim` commands as forks of one process that has already imported PyTorch.

Importing costs a new process several seconds, and the tests start dozens. A fork is still a real
process, with its own signals and exit code, and it spawns its workers as any other does.
"""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
from functools import cache

import psutil

PRELOADED = ("torch", "torch._dynamo", "scrim.cli", "scrim.training.trainer")
OPTIONS = {"cwd", "env", "start_new_session"}
READ_AT_START = ("PYTHON", "CUDA", "OMP_", "MKL_", "LANG", "LC_")  # by Python or PyTorch


def can_fork(options):
    """Whether a fork would behave as `subprocess.Popen` does with these options."""
    if sys.platform != "linux" or not options.keys() <= OPTIONS:
        return False
    return _read_at_start(options.get("env", os.environ)) == _read_at_start(_ENVIRONMENT)


def _read_at_start(environment):
    return {name: value for name, value in environment.items() if name.startswith(READ_AT_START)}


_ENVIRONMENT = dict(os.environ)


class Fork(psutil.Process):
    """A command in a fork, with the `poll`, `wait` and `returncode` of `subprocess.Popen`."""

    def __init__(self, log, arguments, cwd=".", env=os.environ, start_new_session=False):
        self.returncode = None
        self._link, far_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far_end, log.open("w") as output:
            socket.send_fds(_server(), [b"."], [far_end.fileno(), output.fileno()])
        folder = os.path.realpath(cwd)
        self._link.send(json.dumps([arguments, folder, dict(env), start_new_session]).encode())
        super().__init__(int(self._link.recv(32)))
        self._link.send(b"go")  # until now it waits, so that it cannot end before it is found

    def poll(self, timeout=0):
        if self.returncode is None and select.select([self._link], [], [], timeout)[0]:
            with self._link:
                self.returncode = int(self._link.recv(32))
        return self.returncode

    def wait(self, timeout=None):
        if self.poll(timeout) is None:
            raise psutil.TimeoutExpired(timeout, self.pid)
        return self.returncode


@cache
def _server():
    """The socket of this test process's server, which ends when the socket closes."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    with theirs:
        command = [sys.executable, "-P", __file__]
        server = subprocess.Popen(
            command, stdin=theirs, stdout=subprocess.DEVNULL, cwd="/", env=_ENVIRONMENT
        )
    atexit.register(server.wait)
    atexit.register(ours.close)
    return ours


def _serve():
    """Returns only in a fork, with its link to the test and its output file."""
    gc.disable()
    for module in PRELOADED:
        importlib.import_module(module)
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # leaves no zombies
    with socket.socket(fileno=os.dup(0)) as requests:
        while descriptors := socket.recv_fds(requests, 1, 2)[1]:
            if os.fork() == 0:
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                return socket.socket(fileno=descriptors[0]), descriptors[1]
            for descriptor in descriptors:
                os.close(descriptor)
    os._exit(0)


def _run(link, output):
    arguments, folder, environment, new_session = json.loads(link.recv(1 << 20))
    if command := os.fork():  # only a parent learns an exit code, so one stays to pass it on
        try:
            link.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(command, 0)[1]))
        finally:
            os._exit(0)
    if new_session:
        os.setsid()
    with link:
        link.send(b"%d" % os.getpid())
        link.recv(2)
    nothing = os.open(os.devnull, os.O_RDONLY)
    for stream, descriptor in enumerate([nothing, output, output]):
        os.dup2(descriptor, stream)
    os.close(nothing)
    os.close(output)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    sys.argv[1:] = arguments
    sys.path.insert(0, folder)  # as `python -m` does
    runpy.run_module("scrim", run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    _run(*_serve())
