"""Brian2's runtime device, with a `run` that the engine takes over where it can."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from math import inf
from typing import Any
from weakref import WeakKeyDictionary

import brian2 as b2
from brian2.core.namespace import get_local_namespace
from brian2.devices.device import RuntimeDevice, all_devices

from ..engine import brian2_compat as compat
from ..engine.errors import Unsupported, tell_once
from ..engine.locks import BRIAN2_LOCK
from ..engine.options import count_threads
from .noise import Noise
from .runs import Progress, Runner


class EngineDevice(RuntimeDevice):
    """The device behind ``set_device("brainsnn", n_jobs=-1)``.

    `n_jobs` is the most threads that one network may use, counted as in joblib. The engine uses
    fewer where that is quicker, and results don't depend on it.

    Attributes
    ----------
    compiled : bool or None
        Whether the last run was compiled.
    reason : str or None
        Why not, if it wasn't.
    runs : collections.Counter
        The number of runs for each reason so far, with the compiled ones under None.
    """

    def __init__(self) -> None:
        # Objects and random numbers are the runtime device's, so a script can switch at any point.
        self.__dict__.update(vars(all_devices["runtime"]))
        self.compiled: bool | None = None
        self.reason: str | None = None
        self.runs: Counter[str | None] = Counter()
        self._n_threads, self._is_running_plain, self._noise = 1, False, Noise()
        # By a network's first object, so that its kernel goes when the objects do.
        self._runners: WeakKeyDictionary[Any, Runner] = WeakKeyDictionary()

    def activate(self, build_on_run: bool = True, **options: Any) -> None:
        self._n_threads = count_threads(options.get("n_jobs", -1))
        super().activate(build_on_run, **options)

    def get_random_state(self) -> dict[str, Any]:
        return super().get_random_state() | {"brainsnn": tuple(self._noise)}

    def set_random_state(self, state: dict[str, Any]) -> None:
        super().set_random_state(state)
        self._noise = Noise(*state.get("brainsnn", ()))

    def code_object_class(
        self, codeobj_class: Any = None, fallback_pref: str = "codegen.target"
    ) -> Any:
        """Building a network needs no compiler, and Cython's would take longer than most runs."""
        if (
            codeobj_class is None
            and b2.prefs[fallback_pref] == "auto"
            and not self._is_running_plain
        ):
            return b2.NumpyCodeObject
        return super().code_object_class(codeobj_class, fallback_pref)

    @b2.check_units(duration=b2.second, report_period=b2.second)
    def network_run(
        self,
        network: Any,
        duration: Any,
        report: Any = None,
        report_period: Any = 10 * b2.second,
        namespace: Mapping[str, Any] | None = None,
        profile: bool | None = None,
        level: int = 0,
    ) -> None:
        if namespace is None:
            namespace = get_local_namespace(level + 3)
        objects, reason = compat.sorted_objects(network), None
        if objects and 0 <= float(duration) < inf:
            try:
                if self.build_options.get("profile") if profile is None else profile:
                    raise Unsupported("profile=True times Brian2's own code")
                runner = self._prepare(network, objects, float(duration), namespace)
            except Unsupported as error:
                tell_once(reason := str(error), stacklevel=level + 4)
            self.compiled, self.reason = reason is None, reason
            self.runs[reason] += 1
            if reason is None:
                progress = Progress(report, float(report_period), network.t, duration)
                return runner.run(self, network, objects, float(duration), progress)
        self._is_running_plain = True
        try:
            compat.run_on_brian2(network, duration, report, report_period, namespace, profile)
        finally:
            self._is_running_plain = False

    def _prepare(self, network: Any, objects: list[Any], duration: float, namespace: Any) -> Runner:
        with BRIAN2_LOCK:
            clocks = {obj.clock for obj in objects}
            compat.start_run(network, clocks)
            for clock in clocks:
                compat.set_interval(clock, network.t_, duration)
            runner = self._runners.pop(objects[0], None)
            is_current = runner is not None and runner.is_current(network, objects, namespace)
            if runner and is_current:
                runner.repeat_before_run(objects, namespace)
            else:
                for obj in objects:
                    self._runners.pop(obj, None)
                runner = Runner(network, objects, namespace)
            self._runners[objects[0]] = runner
            compat.warn_of_unused_objects(is_new=not is_current)
            self._noise = runner.start(
                network.t_, duration, namespace, self._n_threads, self._noise
            )
            return runner
