"""Running model-written Python under bubblewrap: one writable folder, no network, no secrets, and limits."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile
from typing import IO, NamedTuple

from pgraph.errors import InputError, Stopped

OPT_OUT = "PGRAPH_UNSANDBOXED"
_INSIDE = "/sandbox"
_TICK = 0.2
# Not all of /usr: container images often keep the user's project in /usr/src.
_SYSTEM = "/bin /lib /lib64 /usr/bin /usr/lib /usr/lib64 /usr/share /etc/alternatives /etc/fonts /etc/ld.so.cache"
_ISOLATION = "--unshare-all --die-with-parent --new-session --cap-drop ALL --hostname sandbox --dev /dev"
_BOOTSTRAP = """\
import os, resource, sys
for name, limit in {limits!r}.items():
    try:
        resource.setrlimit(getattr(resource, name), limit)
    except ValueError:  # the user's own limit is lower
        pass
os.write({started}, b".")
os.close({started})
os.chdir(os.environ["HOME"])
sys.path.append("")  # only now, so that no file in the workspace can stand in for the modules above
exec(compile(sys.stdin.read(), "<code>", "exec"))
"""


class Limits(NamedTuple):
    cpu_seconds: int = 10
    """Code may also sleep for four times as long. Waiting for a core is free, so a busy machine changes no score."""
    memory_mb: int = 2048
    disk_mb: int = 1024
    processes: int = 64
    output: int = 10_000
    """Bytes that are kept."""


class Ran(NamedTuple):
    output: str
    """Standard output and standard error, with the middle left out if they pass the limit."""
    failure: str = ""


@dataclass
class Channel:
    """Code's end of a socket, over which it talks to us while it runs."""

    descriptor: int
    is_our_turn: bool = False
    """The time for which it then waits is not its own."""
    is_abandoned: bool = False


def missing(name: str) -> str | None:
    """Why the environment `name` may not run code here."""
    fault = _fault()
    if not fault or name in os.environ.get(OPT_OUT, "").replace(",", " ").split():
        return None
    return (
        f"{name} runs model-written code, and there is no sandbox: {fault} "
        f"To let that code reach your files and network instead, set {OPT_OUT}={name}."
    )


def require(name: str) -> None:
    if problem := missing(name):
        raise InputError(problem)


def _fault() -> str | None:
    program = shutil.which("bwrap")
    return _trial(program) if program else "install it with `sudo apt install bubblewrap` (Linux only)."


@cache
def _trial(program: str) -> str | None:
    with TemporaryDirectory() as folder:
        command = [*_jail(program, Path(folder)), _python(), "-S", "-c", ""]
        tried = subprocess.run(command, capture_output=True, text=True, env={}, check=False)
    if tried.returncode:
        return f"bubblewrap cannot start ({tried.stderr.strip()}). It needs unprivileged user namespaces."
    return None


def _python() -> str:
    return str(Path(sys.executable).resolve())


def _packages() -> list[str]:
    return [entry for entry in sys.path if Path(entry).name in ("site-packages", "dist-packages")]


def _jail(program: str, folder: Path) -> list[str]:
    """Of Python only the program and its libraries show: its prefix may be the home or the project folder."""
    prefix = Path(sys.base_prefix).resolve()
    shown = [*_SYSTEM.split(), _python(), str(prefix / "lib"), str(prefix / sys.platlibdir), *_packages()]
    command = [program, *_ISOLATION.split()]
    for path in shown:
        command += ["--ro-bind-try", path, path]
    for inside in (_INSIDE, "/dev/shm", "/tmp"):
        if not any(Path(path).is_relative_to(inside) for path in shown):
            command += ["--bind", str(folder), inside]
    return [*command, "--remount-ro", "/dev", "--remount-ro", "/"]


class Workspace:
    """A folder in which code runs. Read what it leaves only through `run`: a link in it may point anywhere."""

    def __init__(self, environment: str, limits: Limits) -> None:
        self._environment, self._limits = environment, limits
        self._temporary = TemporaryDirectory(prefix="pgraph-", ignore_cleanup_errors=True)
        self.folder = Path(self._temporary.name)
        """For putting files in before the first run."""

    def close(self) -> None:
        self._temporary.cleanup()

    def run(self, code: str, output: int | None = None, channel: Channel | None = None) -> Ran:
        """Run a script in a new process. No process that it starts outlives it."""
        require(self._environment)
        self.folder.chmod(0o700)  # earlier code may have locked itself out
        with TemporaryFile() as script, TemporaryFile() as printed, TemporaryFile() as started:
            script.write(code.encode(errors="replace"))
            script.seek(0)
            with self._start(script, printed, started.fileno(), channel) as process:
                try:
                    failure = self._watch(process, printed, started, channel)
                finally:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
            text = _shortened(printed, output or self._limits.output).decode(errors="replace")
            if not _length(started):  # the machine's fault, which must not become the agent's score
                raise Stopped(f"The sandbox did not start ({failure}). {text.strip()}")
        return Ran(text, failure)

    def _start(
        self, script: IO[bytes], printed: IO[bytes], started: int, channel: Channel | None
    ) -> "subprocess.Popen[bytes]":
        limits, program = self._limits, None if _fault() else shutil.which("bwrap")
        jail, home = (_jail(program, self.folder), _INSIDE) if program else ([], str(self.folder))
        each_process = {
            "RLIMIT_CPU": (limits.cpu_seconds, limits.cpu_seconds + 1),
            "RLIMIT_DATA": (limits.memory_mb << 20,) * 2,
            "RLIMIT_FSIZE": (limits.disk_mb << 20,) * 2,
            "RLIMIT_CORE": (0, 0),
            # Threads count too. Outside a user namespace, so would all of the user's other processes.
            **({"RLIMIT_NPROC": (limits.processes * 8,) * 2} if jail else {}),
        }
        variables = {
            **{"HOME": home, "TMPDIR": home, "PATH": "/usr/bin:/bin", "PYTHONPATH": os.pathsep.join(_packages())},
            **{"PYTHONUTF8": "1", "PYTHONHASHSEED": "0", "OMP_NUM_THREADS": "1"},
        }
        return subprocess.Popen(
            [*jail, _python(), "-suBP", "-c", _BOOTSTRAP.format(limits=each_process, started=started)],
            stdin=script,
            stdout=printed,
            stderr=printed,
            pass_fds=[started, *([channel.descriptor] if channel else [])],
            env=variables,
            start_new_session=True,
        )

    def _watch(
        self, process: "subprocess.Popen[bytes]", printed: IO[bytes], started: IO[bytes], channel: Channel | None
    ) -> str:
        """Wait for the end. The kernel limits each process and file; this limits their sums."""
        limits, asleep = self._limits, 0.0
        while True:
            with suppress(subprocess.TimeoutExpired):
                code = process.wait(_TICK)
                out_of_time = code in (-signal.SIGXCPU, 128 + signal.SIGXCPU)
                return "over the time limit" if out_of_time else f"exit code {code}" if code else ""
            if channel and channel.is_abandoned:
                return "no longer needed"
            family = _processes(process.pid)
            if not family.is_running and not (channel and channel.is_our_turn):
                asleep += _TICK
            passed = {
                "time": asleep > 4 * limits.cpu_seconds or family.cpu_seconds > 4 * limits.cpu_seconds,
                "process": family.size > limits.processes,
                "memory": family.memory > limits.memory_mb << 20,
                "disk": _length(started) and _size(self.folder) + _length(printed) > limits.disk_mb << 20,
            }
            if names := [name for name, is_passed in passed.items() if is_passed]:
                return f"over the {names[0]} limit"


class _Family(NamedTuple):
    size: int
    memory: int
    cpu_seconds: float
    is_running: bool


def _processes(pid: int) -> _Family:
    """From this one down."""
    import psutil

    root = psutil.Process(pid)
    family, memory, cpu_seconds, is_running = [root, *root.children(recursive=True)], 0, 0.0, False
    for member in family:
        with suppress(psutil.Error):
            memory += member.memory_info().rss
            cpu_seconds += sum(member.cpu_times()[:4])  # with that of its children that have ended
            is_running |= member.status() == psutil.STATUS_RUNNING
    return _Family(len(family), memory, cpu_seconds, is_running)


def _size(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                total += Path(parent, name).lstat().st_size
    return total


def _length(file: IO[bytes]) -> int:
    return os.fstat(file.fileno()).st_size


def _shortened(file: IO[bytes], limit: int) -> bytes:
    size = _length(file)
    file.seek(0)
    if size <= limit:
        return file.read()
    head = file.read(limit // 2)
    file.seek(size - limit // 2)
    return b"%b\n... [%d bytes left out] ...\n%b" % (head, size - limit, file.read())
