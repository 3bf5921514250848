"""A bot's command as a process, which ends with all its children, even if Scrim is killed."""

import contextlib
import ctypes
import os
import shlex
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path

import psutil

KEPT_BYTES, SHOWN_LINES = 4000, 20  # of the end of its output
# The shell's input is a pipe from Scrim. When that closes, this kills the shell's process group.
WATCHDOG = "exec 3<&0 </dev/null; (read _ <&3; kill -9 0) >/dev/null 2>&1 &\nexec 3<&-\n"


class Program:
    def __init__(self, command: str | list[str], folder: Path, variables: Mapping[str, str]):
        """Text is run by the system's shell, as RLBot runs it."""
        self._tail = b""
        if sys.platform == "win32":
            self._process = subprocess.Popen(
                command,
                shell=isinstance(command, str),
                cwd=folder,
                env=variables,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                creationflags=subprocess.CREATE_NEW_PROCESS_GROUP | 0x4,  # suspended
            )
            self._end_all = _in_a_job(self._process.pid)
            psutil.Process(self._process.pid).resume()
        else:
            self._process = subprocess.Popen(
                WATCHDOG + (command if isinstance(command, str) else shlex.join(command)),
                shell=True,
                cwd=folder,
                env=variables,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            )
            group = self._process.pid
            self._end_all: Callable[[], object] = lambda: os.killpg(group, signal.SIGKILL)
        self._reader = threading.Thread(target=self._keep_tail, daemon=True)
        self._reader.start()

    @property
    def exit_code(self) -> int | None:
        return self._process.poll()

    @property
    def is_over(self) -> bool:
        """A launcher may exit with 0 and leave the bot running, which keeps the output open."""
        code = self.exit_code
        return code is not None and (code != 0 or not self._reader.is_alive())

    @property
    def output(self) -> str:
        """Its last lines."""
        return "\n".join(self._tail.decode(errors="replace").strip().splitlines()[-SHOWN_LINES:])

    def stop(self, grace: float) -> int | None:
        """Gives its exit code, if it ends by itself within `grace` seconds."""
        process, family = self._process, []
        if self.exit_code is None:  # a child may have left the process group
            with contextlib.suppress(psutil.Error):
                family = psutil.Process(process.pid).children(recursive=True)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(grace)
        code, end_all, self._end_all = self.exit_code, self._end_all, lambda: None
        for end in [end_all, process.kill, *(child.kill for child in family)]:
            with contextlib.suppress(OSError, psutil.Error):
                end()
        process.wait()
        if process.stdin:
            process.stdin.close()
        self._reader.join(1)
        return code

    def _keep_tail(self) -> None:
        assert self._process.stdout
        with self._process.stdout as pipe:
            while data := os.read(pipe.fileno(), 65536):
                self._tail = (self._tail + data)[-KEPT_BYTES:]


if sys.platform == "win32":

    def _in_a_job(pid: int) -> Callable[[], object]:
        """Gives what closes the job. Windows then kills all that is in it."""
        kernel, handle = ctypes.WinDLL("kernel32"), ctypes.c_void_p
        kernel.CreateJobObjectW.restype = kernel.OpenProcess.restype = handle
        job = handle(kernel.CreateJobObjectW(None, None))
        limits = (ctypes.c_uint32 * 36)()  # JOBOBJECT_EXTENDED_LIMIT_INFORMATION
        limits[4] = 0x2000  # JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
        kernel.SetInformationJobObject(job, 9, limits, ctypes.sizeof(limits))
        process = handle(kernel.OpenProcess(0x101, False, pid))  # to set quotas and to terminate
        kernel.AssignProcessToJobObject(job, process)
        kernel.CloseHandle(process)
        return lambda: kernel.CloseHandle(job)
