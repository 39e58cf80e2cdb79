"""Clocks and peak memory for the benchmarks of features and scale."""

import gc
import multiprocessing
import resource
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

QUICK = 0.25  # seconds; a quicker job is run three times


class Time(NamedTuple):
    """Seconds. The processor's include those of child processes."""

    processor: float
    wall: float


def _now():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime, time.perf_counter()


def once(job, *args):
    before = _now()
    job(*args)
    return Time(*(end - start for start, end in zip(before, _now(), strict=True)))


def best(job, *args):
    """As in timeit, the collector waits: it would charge this job for the garbage of others."""
    gc.disable()
    try:
        first = once(job, *args)
        return first if first.processor > QUICK else min(first, once(job, *args), once(job, *args))
    finally:
        gc.enable()


def python(*words):
    """Run a new interpreter, and fail with its message if it fails."""
    done = subprocess.run([sys.executable, *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{words} ended with {done.returncode}:\n{done.stderr}")


def peak_gigabytes():
    """The most memory that this process has held so far."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e9


def in_fresh_process(job, *args):
    # A process that this one started itself would inherit its peak of memory.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(job, *args).result()


def duration(seconds):
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{1000 * seconds:.{0 if seconds >= 0.01 else 1}f} ms"
