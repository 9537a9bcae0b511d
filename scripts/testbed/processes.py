"""Finds programs, and runs daemons that outlive the command that started them."""

import contextlib
import functools
import os
import random
import shutil
import signal
import socket
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent.parent
HOST = "127.0.0.1"


class ClusterError(Exception):
    """Its text is for the user."""


@functools.cache
def find(name: str) -> str:
    """The program's path. One that is not at hand is left to scripts/test-programs, which may install it."""
    at_hand = f"{os.environ.get('KUBEBUILDER_ASSETS') or os.devnull}:{os.environ.get('PATH', os.defpath)}:/usr/sbin"
    found = shutil.which(name, path=at_hand)
    if not found:
        folders = subprocess.run([ROOT / "scripts/test-programs"], stdout=subprocess.PIPE, text=True).stdout
        found = shutil.which(name, path=folders.strip())
    if not found:
        raise ClusterError(f"{name} is not in $KUBEBUILDER_ASSETS or on PATH")
    return os.path.abspath(found)


def _environment() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if not key.lower().endswith("_proxy")}


def run(name: str, *args: str | Path, stdin: str = "", check: bool = True) -> subprocess.CompletedProcess[str]:
    done = subprocess.run([find(name), *args], input=stdin, capture_output=True, text=True, env=_environment())
    if check and done.returncode:
        raise ClusterError(f"{name} {' '.join(map(str, args))} failed:\n{done.stderr}")
    return done


def free_ports(count: int) -> list[int]:
    """From below the range for outgoing connections, one of which could take a port while its daemon restarts."""
    ports: list[int] = []
    for port in random.SystemRandom().sample(range(11_000, 32_000), 1000):
        with contextlib.suppress(OSError), socket.create_server((HOST, port)):
            ports.append(port)
        if len(ports) == count:
            return ports
    raise ClusterError("no port is free")


def _start_time(pid: int) -> str | None:
    """Tells a live process from a later one with the same pid. None once all its threads have gone."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return None
    state, threads, start_time = fields[0], fields[17], fields[19]
    return None if (state, threads) == ("Z", "1") else start_time


class Daemon:
    """A process recorded in FOLDER/NAME.pid, whose output is appended to FOLDER/NAME.log."""

    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.log = folder / f"{name}.log"
        self._record = folder / f"{name}.pid"

    @property
    def pid(self) -> int | None:
        """None unless it is running."""
        try:
            pid, start_time = self._record.read_text().split()
        except (OSError, ValueError):
            return None
        return int(pid) if _start_time(int(pid)) == start_time else None

    def start(self, *command: str) -> None:
        if self.pid:
            raise ClusterError(f"{self.name} is already running")
        # A caller that waits for a pipe or a lock to close must not wait for the daemon too.
        for descriptor in map(int, os.listdir("/proc/self/fd")):
            if descriptor > 2:
                with contextlib.suppress(OSError):
                    os.set_inheritable(descriptor, False)
        pid = os.posix_spawn(command[0], command, _environment(), setsid=True, file_actions=[
            (os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0),
            (os.POSIX_SPAWN_OPEN, 1, self.log, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600),
            (os.POSIX_SPAWN_DUP2, 1, 2),
        ], setsigdef=[signal.SIGPIPE])
        self._record.write_text(f"{pid} {_start_time(pid)}\n")

    def end(self, how: signal.Signals = signal.SIGKILL, seconds: float = 60) -> int | None:
        """Signals it and waits. Returns the exit status, if this process started it."""
        pid = self.pid
        if not pid:
            return None
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, how)
        deadline = time.monotonic() + seconds
        while self.pid:
            if time.monotonic() > deadline:
                raise ClusterError(f"{self.name} is still running {seconds:g} s after {how.name}")
            time.sleep(0.02)
        self._record.unlink(missing_ok=True)
        try:
            return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        except ChildProcessError:
            return None

    def wait_until(self, what: str, done: Callable[[], object], seconds: float = 180) -> None:
        """Polls `done`, and gives up at once if the daemon exits."""
        deadline = time.monotonic() + seconds
        while True:
            with contextlib.suppress(OSError):
                if done():
                    return
            if not self.pid or time.monotonic() > deadline:
                tail = "\n".join(self.log.read_text(errors="replace").splitlines()[-15:])
                problem = "timed out" if self.pid else f"{self.name} exited while"
                raise ClusterError(f"{problem} waiting for {what}; {self.log} ends:\n{tail}")
            time.sleep(0.1)
