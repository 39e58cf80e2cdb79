"""Fill C++ templates, and compile them into shared libraries through a cache that processes and
machines can share."""

from __future__ import annotations

import ctypes
import hashlib
import os
import platform
import shlex
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import jinja2
import platformdirs
from filelock import FileLock

from .errors import Unsupported

# The synapses that a kernel handles together, the trials of a batch, and the threads of a network.
CHUNK, LANES, MOST_THREADS = 8, 32, 16
# No fast maths and no fused multiply-add: results must round as the statements are written.
_FLAGS = (
    "-std=c++17", "-O2", "-ffp-contract=off", "-fno-math-errno", "-fno-trapping-math",
    "-fno-strict-aliasing", "-fvisibility=hidden", "-fPIC", "-shared", "-pipe", "-w",
)  # fmt: skip
_loaded: dict[str, ctypes.CDLL] = {}


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "cpp"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.tests["kind"] = lambda op, name: type(op).__name__ == name
    environment.globals |= {"CHUNK": CHUNK, "LANES": LANES, "MOST_THREADS": MOST_THREADS}
    return environment


def render(template: str, **values: Any) -> str:
    return _templates().get_template(template).render(values)


def cache_dir() -> Path:
    """Where compiled code is kept: ``BRAINSNN_CACHE_DIR``, else the user's cache folder."""
    chosen = os.environ.get("BRAINSNN_CACHE_DIR")
    return Path(chosen).expanduser() if chosen else platformdirs.user_cache_path("brainsnn")


@cache
def _toolchain(compiler: str, extra_flags: str, search_path: str) -> tuple[list[str], str]:
    """The command to compile with, and the macros that tell its version and the CPU it targets."""
    for tuning in (["-march=native"], ["-mcpu=native"], []):
        tuning = [] if "-march" in extra_flags or "-mcpu" in extra_flags else tuning
        command = [*shlex.split(compiler), *tuning, *shlex.split(extra_flags), *_FLAGS]
        try:
            probe = _run([*command, "-E", "-dM", "-x", "c++", "-"], "")
        except OSError as error:
            raise Unsupported(
                f"no C++ compiler was found ({compiler!r}: {error.strerror}); "
                "install g++ or clang++, or name one in CXX"
            ) from None
        if probe.returncode == 0:
            return command, "\n".join(sorted(probe.stdout.splitlines()))
    raise Unsupported(f"the C++ compiler {compiler!r} does not work: {probe.stderr[-500:]}")


def _run(command: list[str], text: str) -> subprocess.CompletedProcess:
    return subprocess.run(command, input=text, capture_output=True, text=True, errors="replace")


def load_library(
    source: str, flags: Sequence[str] = (), cached: bool = True, gcc_flags: Sequence[str] = ()
) -> ctypes.CDLL:
    """The compiled `source`. Raises `Unsupported` if it cannot be built here.

    `flags` may name further files to compile and link, and Clang gets no `gcc_flags`. Unless
    `cached`, the library serves this process alone.
    """
    if os.name != "posix":
        raise Unsupported("compiling needs Linux or macOS")
    environment = os.environ.get
    command, macros = _toolchain(
        environment("CXX") or "c++", environment("BRAINSNN_CXXFLAGS", ""), environment("PATH", "")
    )
    own_flags = () if "__clang__" in macros else gcc_flags
    command = [*command, *own_flags, "-x", "c++", "-", "-x", "none", *flags]
    system = platform.libc_ver()
    key = hashlib.sha256(repr((source, command, macros, system)).encode()).hexdigest()[:32]
    if key not in _loaded:
        with suppress(OSError):
            if cached:
                _loaded[key] = _load(cache_dir() / f"{key}.so", command, source)
    if key not in _loaded:
        _loaded[key] = _load_uncached(key, command, source)
    return _loaded[key]


def _load_uncached(key: str, command: list[str], source: str) -> ctypes.CDLL:
    """Also for a cache that is read-only, full, or on a disk that allows no execution."""
    try:
        with tempfile.TemporaryDirectory() as folder:
            return _load(Path(folder) / f"{key}.so", command, source)
    except OSError as error:
        raise Unsupported(f"compiled code could not be stored and loaded ({error})") from None


def _load(path: Path, command: list[str], source: str) -> ctypes.CDLL:
    if not _is_intact(path):
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        # The system drops this lock when its holder dies.
        with FileLock(path.with_suffix(".lock")):
            if not _is_intact(path):
                _build(path, command, source)
    return ctypes.CDLL(str(path.absolute()))


def _seal(path: Path, library: bytes) -> bytes:
    return hashlib.sha256(path.stem.encode() + library).digest()


def _is_intact(path: Path) -> bool:
    """Loading a damaged library can crash the process, so each has a checksum beside it."""
    with suppress(FileNotFoundError):
        return path.with_suffix(".sha256").read_bytes() == _seal(path, path.read_bytes())
    return False


def _build(path: Path, command: list[str], source: str) -> None:
    for stale in path.parent.glob(f"{path.stem}.*.part"):
        stale.unlink(missing_ok=True)
    # A name of our own, since the compiler of a killed process may still be writing.
    part = path.with_suffix(f".{os.urandom(8).hex()}.part")
    try:
        result = _run([*command, "-o", str(part.absolute())], source)
        if result.returncode:
            raise Unsupported(f"the C++ compiler failed: {result.stderr[:2000]}")
        seal = _seal(path, part.read_bytes())
        part.replace(path)
        path.with_suffix(".sha256").write_bytes(seal)
    finally:
        part.unlink(missing_ok=True)
