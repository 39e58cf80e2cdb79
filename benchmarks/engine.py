"""Time `Simulator` beside Brian2's quickest way of running many trials.

    python benchmarks/engine.py [--parts reference finer untuned start scale] [--reference FOLDER]

Each measurement runs in a fresh process. Brian2's cpp_standalone is timed by its simulation loop
alone, with its default flags. The engine is timed by the whole of its first `run`.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import resource
import runpy
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import brian2 as b2
import engine_networks as networks
import numpy as np
import pandas as pd

import brainsnn

UNTUNED: dict[str, Callable[[Any], networks.Case]] = {
    "dense columns": lambda reference: networks.dense_columns(),
    "dense input": lambda reference: networks.dense_input(),
    "nearly silent": lambda reference: networks.rescaled(reference, 0.012, 200),
    "busy": lambda reference: networks.rescaled(reference, 0.9, 100),
    "Izhikevich": lambda reference: networks.izhikevich(),
    "conductances": lambda reference: networks.conductances(),
}


def fresh(function: Callable, folder: Path, *args: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_with_reference, function, folder, *args).result()


def _with_reference(function: Callable, folder: Path, *args: Any) -> Any:
    b2.prefs.codegen.target = "numpy"
    b2.BrianLogger.log_level_error()
    return function(SimpleNamespace(**runpy.run_path(str(folder / "brian2_cube.py"))), *args)


def timed(function: Callable, *args: Any, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return function(*args, **options), time.perf_counter() - started


def reference_simulator(reference: Any, plastic: bool, spacing: float) -> Any:
    network, source, neurons, synapses = reference.build(plastic, spacing)
    return brainsnn.Simulator(network, source, neurons, [(synapses, "w")] * plastic)


def engine_on_reference(
    reference: Any, plastic: bool, n: int, spacing: float, n_jobs: int
) -> tuple:
    simulator = reference_simulator(reference, plastic, spacing)
    record, seconds = timed(simulator.run, reference.input_spikes(n), n_jobs=n_jobs)
    return record.counts(), seconds


def standalone_on_reference(reference: Any, plastic: bool, n: int, spacing: float) -> tuple:
    result = reference.run_standalone(plastic, n, spacing, 0)
    return result["counts"], result["loop_s"]


def reference_table(folder: Path, spacing: float, n_trials: int) -> pd.DataFrame:
    rows = {}
    for plastic in (False, True):
        job = (plastic, n_trials, spacing)
        expected, loop = fresh(standalone_on_reference, folder, *job)
        row = {"standalone s": loop, "same counts": True}
        for n_jobs in (1,) if plastic else (1, 2):
            # Under a second is short enough for one disturbance to count.
            runs = [fresh(engine_on_reference, folder, *job, n_jobs) for _ in range(3)]
            seconds = np.median([seconds for _, seconds in runs])
            row["same counts"] &= all(np.array_equal(counts, expected) for counts, _ in runs)
            row |= {f"engine({n_jobs}) s": seconds, f"engine({n_jobs}) ×": loop / seconds}
        rows[f"{spacing} mm, {'STDP' if plastic else 'fixed'}, {n_trials} trials"] = row
    return pd.DataFrame.from_dict(rows, orient="index")


def engine_on_case(reference: Any, name: str) -> tuple:
    case = UNTUNED[name](reference)
    simulator = brainsnn.Simulator(case.network, case.source, case.neurons)
    record, seconds = timed(simulator.run, case.spikes)
    alone = min(timed(simulator.run, case.spikes[:1], bins=12)[1] for _ in range(5))
    binned = timed(simulator.run, case.spikes, bins=12)[1] / len(record)
    return record.counts(), seconds, record.n_steps, alone, binned


def standalone_on_case(reference: Any, name: str) -> tuple:
    """All trials as one long run, like the reference's own."""
    b2.set_device("cpp_standalone", build_on_run=False)
    network, source, neurons, spikes, restart = UNTUNED[name](reference)
    n_trials, _, n_steps = spikes.shape
    dt = source.clock.dt
    trial, step, channel = np.nonzero(spikes.transpose(0, 2, 1))
    source.set_spikes(channel, (trial * n_steps + step) * dt, sorted=True)
    neurons.run_regularly(restart, dt=n_steps * dt)
    monitor = b2.SpikeMonitor(neurons)
    network.add(monitor)
    network.run(n_trials * n_steps * dt, namespace={})
    with tempfile.TemporaryDirectory() as directory:
        b2.device.build(directory=directory, with_output=False)
        record = brainsnn.SpikeRecord.from_monitor(monitor, n_trials, n_steps)
    return record.counts(), b2.device._last_run_time


def untuned_table(folder: Path) -> pd.DataFrame:
    rows = {}
    for name in UNTUNED:
        expected, loop = fresh(standalone_on_case, folder, name)
        counts, seconds, n_steps, alone, binned = fresh(engine_on_case, folder, name)
        rows[name] = {
            "neurons": counts.shape[1],
            "trials": len(counts),
            "% of steps firing": 100 * counts.mean() / n_steps,
            "same counts": np.array_equal(counts, expected),
            "standalone s": loop,
            "engine(1) s": seconds,
            "engine(1) ×": loop / seconds,
            "binned, alone ms": 1e3 * alone,
            "binned, ms a trial": 1e3 * binned,
        }
    return pd.DataFrame.from_dict(rows, orient="index")


def start_up(reference: Any, plastic: bool, cache: str) -> tuple[float, float]:
    os.environ["BRAINSNN_CACHE_DIR"] = cache
    network, source, neurons, synapses = reference.build(plastic)
    carry = [(synapses, "w")] * plastic
    simulator, seconds = timed(lambda: brainsnn.Simulator(network, source, neurons, carry))
    short = reference.input_spikes(1)[..., :128].copy()
    return seconds, float(np.median([timed(simulator.run, short)[1] for _ in range(50)]))


def start_table(folder: Path) -> pd.DataFrame:
    rows = {}
    for plastic in (False, True):
        with tempfile.TemporaryDirectory() as cache:
            (first, _), (cached, warm) = (fresh(start_up, folder, plastic, cache) for _ in "12")
        row = {"first compile s": first, "cached start s": cached, "warm, 128 steps ms": 1e3 * warm}
        rows["STDP" if plastic else "fixed"] = row
    return pd.DataFrame.from_dict(rows, orient="index")


def at_scale(
    reference: Any, plastic: bool, n_trials: int, repeats: int, spacing: float, bins: Any
) -> dict:
    def peak() -> float:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e3

    network, source, neurons, synapses = reference.build(plastic, spacing)
    spikes = np.concatenate([reference.input_spikes(1, seed) for seed in range(n_trials * repeats)])
    spikes = spikes.reshape(n_trials, len(source), -1)
    simulator, start = timed(
        brainsnn.Simulator, network, source, neurons, [(synapses, "w")] * plastic
    )
    record, seconds = timed(simulator.run, spikes, bins=bins, progress=False)
    return {
        "neurons": len(neurons),
        "synapses": len(synapses),
        "trials": n_trials,
        "steps": record.n_steps,
        "million spikes": record.n_spikes / 1e6,
        "start s": start,
        "run s": seconds,
        "peak MB of process": peak(),
    }


def scale_table(folder: Path) -> pd.DataFrame:
    jobs = {
        "usual": (False, 200, 1, 10, None),
        "10× trials": (False, 2000, 1, 10, None),
        "10× steps": (False, 200, 10, 10, None),
        "10× neurons": (False, 200, 1, 4.64, None),
        "usual, binned": (False, 200, 1, 10, 12),
        "10× steps, binned": (False, 200, 10, 10, 12),
        "largest": (False, 4, 1, 1.85, None),
        "largest, STDP": (True, 4, 1, 1.85, None),
    }
    rows = {name: fresh(at_scale, folder, *job) for name, job in jobs.items()}
    return pd.DataFrame.from_dict(rows, orient="index")


def main() -> None:
    tables = {
        "reference": partial(reference_table, spacing=10, n_trials=200),
        "finer": partial(reference_table, spacing=5, n_trials=32),
        "untuned": untuned_table,
        "start": start_table,
        "scale": scale_table,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--parts", nargs="+", choices=tables, default=list(tables))
    parser.add_argument(
        "--reference",
        type=Path,
        default=Path(__file__).resolve().parents[2] / "shared" / "reference",
        help="the folder with brian2_cube.py",
    )
    args = parser.parse_args()
    print(f"Brian2 {b2.__version__}; × is speed relative to cpp_standalone on one thread")
    for part in args.parts:
        table = tables[part](args.reference)
        print(f"\n{part}\n{table.to_string(float_format='{:.3f}'.format, na_rep='')}", flush=True)


if __name__ == "__main__":
    main()
