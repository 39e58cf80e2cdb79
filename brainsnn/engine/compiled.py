"""From Brian2's objects to kernels, which are kept for as long as the network's structure lasts."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from . import brian2_compat as compat
from . import expr as ex
from .analysis import Request, analyse, fingerprint
from .codegen import Program
from .compiler import load_library
from .errors import Unsupported
from .fusion import arrange
from .lanes import for_batches
from .optimise import simplify
from .plan import Array, Deliver, FusedLoop, MonitorStates, Plan, Space, Update
from .queues import is_delayed
from .record import neuron_dtype
from .support import load_support
from .threads import count_shares
from .traces import Trace, find_traces, share_traces
from .wiring import Wiring, capacity, signature


class Kernel:
    """A compiled plan, with the synapses laid out for it."""

    def __init__(self, plan: Plan, traces: list[Trace], batch: bool = False) -> None:
        self.plan, self.traces = plan, traces
        self.arrays, self.spaces, self.events = plan.arrays(), plan.spaces(), plan.events()
        # Where an operation takes its own index to another group's array.
        self.foreign: list[tuple[Any, ex.Node]] = [
            (op, x)
            for op in plan.all_ops()
            if isinstance(op, Update | Deliver | MonitorStates)
            for x in (*op.loads(), *op.stores)
            if x.index is ex.OWN and x.value.space is not op.space
        ]
        ends = [end for space in self.spaces for end in space.ends or ()]
        # The number of synapses can change between runs, and that of neurons cannot.
        largest = max((2**16 if end.ends else len(end.group) for end in ends), default=0)
        self.program = Program(plan, neuron_dtype(capacity(largest)), batch)
        with ThreadPoolExecutor(1) as pool:
            support = pool.submit(load_support)
            self.library = load_library(self.program.source, gcc_flags=_tuning(plan))
        self.support = support.result()
        self.n_shares = 1
        self.wirings: dict[Space, Wiring] = {}

    def rewire(self, n_threads: int) -> None:
        """Lay out the synapses again if they, or the threads that pay, have changed."""
        n_shares = count_shares(self.program.sharing, n_threads)
        wirings = {
            space: wiring
            for space, wiring in self.wirings.items()
            if n_shares == self.n_shares and wiring.signature == signature(space)
        }
        stale = [space for space in self.spaces if space.ends and space not in wirings]
        self.wirings, self.n_shares = wirings, n_shares
        for space in stale:
            wirings[space] = Wiring(space, self.program, n_shares, self.support)


class Model:
    """A network's structure, read once. Raises `Unsupported` if it cannot be compiled.

    `prepare` is as in `analyse`.
    """

    def __init__(
        self,
        objects: list[Any],
        namespace: Mapping[str, Any],
        request: Request,
        prepare: Callable[[], None],
    ) -> None:
        self.plan, self.symbols = analyse(objects, request, prepare)
        self._fingerprint, self._kinds = fingerprint(objects), self.symbols.kinds(namespace)
        # Synaptic variables that have turned out to differ between one neuron's synapses.
        self.unshared: set[Array] = set()
        self._plans: dict[Any, tuple[Plan, list[Trace]]] = {}
        self._kernels: dict[Any, Kernel] = {}
        self._batches: dict[Any, Any] = {}
        self._delay_matters = [op.pathway for op in self.plan.each(Deliver) if _is_busy(op)]

    def is_current(self, objects: list[Any], namespace: Mapping[str, Any]) -> bool:
        same_objects = self._fingerprint == fingerprint(objects)
        return same_objects and self._kinds == self.symbols.kinds(namespace)

    def _simplified(self, varying: frozenset[Any]) -> tuple[Any, Plan, list[Trace]]:
        for way in self._delay_matters:
            way.delayed = is_delayed(way.runner)
        excluded = frozenset(
            self.unshared | {x for x in varying if isinstance(x, Array) and x.synaptic}
        )
        key = (excluded, *(way.delayed for way in self._delay_matters))
        if key not in self._plans:
            traces = find_traces(self.plan, set(excluded))
            self._plans[key] = simplify(share_traces(self.plan, traces)), traces
        return key, *self._plans[key]

    def kernel(self, varying: frozenset[Any] = frozenset()) -> Kernel:
        """For one trial at a time, where the arrays and constants in `varying` may differ."""
        key, plan, traces = self._simplified(varying)
        if key not in self._kernels:
            self._kernels[key] = Kernel(arrange(plan), traces)
        return self._kernels[key]

    def batch_plan(self, varying: frozenset[Any]) -> tuple[Plan, dict[Any, Array]] | None:
        """What `for_batches` gives."""
        key, plan, traces = self._simplified(varying)
        if traces or any(is_delayed(op.pathway.runner) for op in plan.each(Deliver)):
            return None
        if (key, varying) not in self._batches:
            self._batches[key, varying] = for_batches(plan, varying)
        return self._batches[key, varying]

    def batch_kernel(self, plan: Plan) -> Kernel:
        if plan not in self._kernels:
            self._kernels[plan] = Kernel(plan, [], batch=True)
        return self._kernels[plan]

    def steps(self, start: float, duration: float) -> tuple[int, int]:
        """A run's first step, and the one after its last. Brian2 rounds by each clock's own dt."""
        ticks = [(compat.count_ticks(c, start, duration), period) for c, period in self.plan.clocks]
        first = min(begin * period for (begin, _), period in ticks)
        end = min((begin + n) * period for (begin, n), period in ticks)
        for (begin, n), period in ticks:
            if (begin, begin + n) != (-(-first // period), -(-end // period)):
                raise Unsupported("its clocks round the start or the end of a run differently")
        return first, end


def _tuning(plan: Plan) -> tuple[str, ...]:
    """Long formulas wait for each result in turn, unless independent ones are interleaved."""
    is_long = any(isinstance(op, FusedLoop) and ex.is_costly(op.roots()) for op in plan.ops)
    return ("-fschedule-insns", "-fsched-pressure") if is_long else ()


def _is_busy(op: Deliver) -> bool:
    """Whether some of a delivery's work could move to its senders, if it has no delay."""
    return any(place.index is ex.OWN for place in op.stores) or ex.is_costly(op.roots())
