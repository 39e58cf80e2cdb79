"""Call compiled kernels, in threads that can be stopped."""

from __future__ import annotations

import ctypes
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np

from .binding import Arguments
from .codegen import Program
from .job import Job
from .outputs import Outputs

_Claim = ctypes.CFUNCTYPE(ctypes.c_void_p, ctypes.c_int64, ctypes.c_int64, ctypes.c_int64)
_POLL_SECONDS = 0.1


class Control(ctypes.Structure):
    """What running kernels and Python tell each other."""

    _fields_ = [(name, ctypes.c_int64) for name in ("stop", "steps_done", "events")]


class Kernel:
    """A compiled program with its arguments, which it keeps alive."""

    def __init__(
        self, library: ctypes.CDLL, program: Program, arguments: Arguments, outputs: Outputs
    ) -> None:
        self._library, self._name, self._outputs = library, program.name, outputs
        given = arguments | outputs.arguments
        self._values = [given[key] for key in program.arguments]
        fields = [x.ctypes.data if isinstance(x, np.ndarray) else x for x in self._values]
        self._table = (ctypes.c_int64 * len(fields))(*fields)

    def set_up(self) -> None:
        """Fill the arrays that stay the same for the whole run."""
        self._check(getattr(self._library, f"{self._name}_setup")(self._table))

    def run(self, control: Control, first: int, end: int) -> None:
        """Run the trials from `first` to `end`."""
        function = getattr(self._library, f"{self._name}_run")
        claim, bounds = _Claim(self._outputs.claim), map(ctypes.c_int64, (first, end))
        failed = function(self._table, ctypes.byref(control), claim, *bounds)
        if failed:
            control.stop = 1
        self._check(failed)

    def _check(self, failed: int) -> None:
        if failed:
            raise self._outputs.error or MemoryError(
                "One trial needs more memory than is free. Keep counts only, with `bins`."
            )


def run_tasks(tasks: list[tuple[Kernel, int, int]], job: Job, n_steps: int) -> None:
    """The calling thread only waits, so that it can report progress and take a Ctrl-C."""
    control = Control()
    with ThreadPoolExecutor(job.n_threads, thread_name_prefix="brainsnn") as pool:
        try:
            futures = [pool.submit(kernel.run, control, *trials) for kernel, *trials in tasks]
            while wait(futures, _POLL_SECONDS).not_done:
                job.report(control.steps_done / n_steps)
        finally:
            control.stop = 1
    for future in futures:
        future.result()
    job.report(len(job.spikes))
