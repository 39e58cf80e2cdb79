"""Time the device and sweeps beside other simulators, on models that are not ours.

    python benchmarks/simulators.py [--parts ...] [--models ...] [--march x86-64-v3]

Each measurement runs in a fresh process. Brian2's cpp_standalone is timed by its simulation loop
alone. The device is timed by the whole of a `run`, after a first one of no length, whose time is
given as "set-up". The parts "yardsticks" and "untuned" are processor times on one thread; the other
timings need an idle machine. ANNarchy and NEST are timed if they are installed:
pip install annarchy nest-simulator
"""

import argparse
import importlib
import multiprocessing
import os
import runpy
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import brian2 as b2
import numpy as np
import pandas as pd
import untuned_models
from measuring import once, peak_gigabytes

import brainsnn
import brainsnn.device

# Simulated seconds.
YARDSTICKS = {"cuba": 10, "cobahh": 1, "brunel": 1, "song": 100, "vogels": 2}
UNTUNED = {"microcircuit": 1, "short_term": 5, "gap_junctions": 1}
UNTUNED |= {"delayed_stdp": 10, "decision": 1, "kinetic_synapses": 1}
# With the share of those seconds that each runs.
PEERS = {"ANNarchy": ("peer_annarchy", 1), "nest": ("peer_nest", 0.2)}
SEED = 1


def fresh(function, options, *args):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_prepared, function, options, *args).result()


def _prepared(function, options, *args):
    b2.BrianLogger.log_level_error()
    flags = b2.prefs.codegen.cpp.extra_compile_args_gcc
    flags[:] = [flag.replace("-march=native", f"-march={options.march}") for flag in flags]
    os.environ["BRAINSNN_CXXFLAGS"] = f"-march={options.march}"
    return function(options, *args)


def build(options, name, scale=1):
    models = runpy.run_path(str(options.reference / "yardsticks.py"))["MODELS"]
    return (models | untuned_models.MODELS)[name](SEED, scale)


def timed(function, *args, **keywords):
    started = time.perf_counter()
    function(*args, **keywords)
    return time.perf_counter() - started


def use_standalone(options, folder, **keywords):
    directory = str(options.build / folder)
    b2.set_device("cpp_standalone", directory=directory, with_output=False, **keywords)


def on_standalone(options, name, seconds, scale=1):
    use_standalone(options, f"{name}_{scale}")
    network, monitor = build(options, name, scale)
    network.run(seconds * b2.second, namespace={})
    return b2.device._last_run_time, np.array(monitor.count[:])


def on_device(options, name, seconds, n_jobs=1):
    b2.set_device("brainsnn", n_jobs=n_jobs)
    network, monitor = build(options, name)
    set_up, run = (once(partial(network.run, namespace={}), x * b2.second) for x in (0, seconds))
    assert b2.device.compiled, b2.device.reason
    return set_up, run, np.array(monitor.count[:])


def on_peer(options, module, name, seconds):
    return importlib.import_module(module).run(name, seconds, options.build, options.march)


def chosen(options, durations):
    return [(name, x) for name, x in durations.items() if name in (options.models or durations)]


def model_rows(options, durations, peers):
    for name, seconds in chosen(options, durations):
        loop, expected = fresh(on_standalone, options, name, seconds)
        _, one, counts = fresh(on_device, options, name, seconds)
        row = {"standalone s": loop, "Hz": expected.mean() / seconds}
        row |= {"device s": one.processor, "device ×": loop / one.processor}
        row |= {"device Hz": counts.mean() / seconds, "same": np.array_equal(counts, expected)}
        for peer in peers:
            module, share = PEERS[peer]
            elapsed, rate = fresh(on_peer, options, module, name, share * seconds)
            row |= {f"{peer} ×": share * loop / elapsed, f"{peer} Hz": rate}
        yield name, row


def yardstick_rows(options):
    return model_rows(options, YARDSTICKS, [peer for peer in options.peers if find_spec(peer)])


def untuned_rows(options):
    return model_rows(options, UNTUNED, [])


def thread_rows(options):
    for name, seconds in chosen(options, YARDSTICKS | UNTUNED):
        runs = [fresh(on_device, options, name, seconds, n_jobs) for n_jobs in (1, 2)]
        (_, one, counts), (set_up, two, in_threads) = runs
        assert np.array_equal(counts, in_threads)
        row = {"set-up s": set_up.wall, "one thread s": one.wall, "two threads s": two.wall}
        yield name, row | {"gain": one.wall / two.wall}


RESTS = np.linspace(-50, -45, 64) * b2.mV
N_DRIVES, ADEX_SECONDS = 1000, 10
# What forked processes need, and cannot be sent.
_INHERITED = []


def _run_binary(k):
    (monitor,) = _INHERITED
    arguments = {monitor.source.v_rest: RESTS[k]}
    b2.device.run(run_args=arguments, results_directory=f"results{k}", with_output=False)
    return np.array(monitor.count[:])


def cuba_sweep_on_standalone(options):
    """A constant must be a variable for `run_args`. Both cores run one binary each."""
    use_standalone(options, "cuba_sweep", build_on_run=False)
    network, monitor = build(options, "cuba", 0.1)
    neurons = monitor.source
    del neurons.namespace["v_rest"]
    neurons.variables.add_array("v_rest", 1, b2.volt.dim, constant=True, scalar=True)
    network.run(1 * b2.second, namespace={})
    b2.device.build(directory=str(options.build / "cuba_sweep"), run=False)
    _INHERITED.append(monitor)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        started = time.perf_counter()
        counts = pool.map(_run_binary, range(len(RESTS)))
        return time.perf_counter() - started, np.array(counts)


def sweep(options, name, n_jobs=2):
    b2.prefs.codegen.target = "numpy"
    network, monitor = build(options, name, 0.1 if name == "cuba" else 1)
    network.remove(monitor)
    neurons = monitor.source
    duration, parameters = 1 * b2.second, {"v_rest": RESTS}
    if name == "adex":
        drives = np.arange(1, N_DRIVES + 1) / N_DRIVES * b2.nA
        start = build(options, name, N_DRIVES)[1].source.v[:]
        duration = ADEX_SECONDS * b2.second
        parameters = {(neurons, "drive"): drives, (neurons, "v"): start}
    simulator = brainsnn.Simulator(network, record=neurons, namespace={})
    run = partial(simulator.run, duration=duration, parameters=parameters, n_jobs=n_jobs)
    counts = run().counts()
    return timed(run), counts


def short_runs(options, device):
    b2.set_device(device)
    network, monitor = build(options, "cuba")
    b2.prefs.codegen.target = "cython"
    network.run(1 * b2.ms, namespace={})
    elapsed = sum(timed(network.run, 1 * b2.ms, namespace={}) for _ in range(100))
    return elapsed, np.array(monitor.count[:])


def first_result(options, device):
    """From building the network to its spikes, with nothing compiled."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["BRAINSNN_CACHE_DIR"] = folder
        b2.set_device(device, **({"directory": folder} if device == "cpp_standalone" else {}))
        started = time.perf_counter()
        network, monitor = build(options, "cuba")
        network.run(1 * b2.second, namespace={})
        counts = np.array(monitor.count[:])
        return time.perf_counter() - started, counts


def against(theirs, ours):
    same = np.array_equal(theirs[1].ravel(), ours[1].ravel())
    return {"Brian2 s": theirs[0], "brainsnn s": ours[0], "×": theirs[0] / ours[0], "same": same}


def sweep_rows(options):
    theirs = fresh(cuba_sweep_on_standalone, options)
    yield "64 values in CUBA, two cores", against(theirs, fresh(sweep, options, "cuba"))
    theirs = fresh(on_standalone, options, "adex", ADEX_SECONDS, N_DRIVES)
    for n_jobs in (1, 2):
        ours = fresh(sweep, options, "adex", n_jobs)
        yield f"1,000 drives of AdEx, n_jobs={n_jobs}", against(theirs, ours)


def start_rows(options):
    times = (fresh(short_runs, options, device) for device in ("runtime", "brainsnn"))
    yield "100 runs of 1 ms", against(*times)
    times = (fresh(first_result, options, device) for device in ("cpp_standalone", "brainsnn"))
    yield "first result", against(*times)


def memory_on_device(options, name, scale, seconds):
    """The peak when the network is built, and what the run adds to what is held then."""
    import psutil

    b2.set_device("brainsnn")
    network, monitor = build(options, name, scale)
    held = psutil.Process().memory_info().rss / 1e6
    # Linux then starts the peak anew.
    Path("/proc/self/clear_refs").write_text("5")
    network.run(seconds * b2.second, namespace={})
    added = 1e3 * peak_gigabytes() - held
    return {"objects MB": held, "device adds MB": added, "million spikes": len(monitor) / 1e6}


def memory_on_standalone(options, name, scale, seconds):
    use_standalone(options, f"memory_{name}")
    report = options.build / "peak"
    b2.device.insert_code(
        "after_end", f'system(("grep VmHWM /proc/$PPID/status > " + string("{report}")).c_str());'
    )
    network, _ = build(options, name, scale)
    network.run(seconds * b2.second, namespace={})
    return {"standalone MB": int(report.read_text().split()[1]) / 1e3}


def memory_rows(options):
    for name in options.models or ("cuba", "vogels", "delayed_stdp"):
        for scale, seconds in ((1, 0.5), (10, 0.5), (1, 5)):
            job = (options, name, scale, seconds)
            row = fresh(memory_on_device, *job) | fresh(memory_on_standalone, *job)
            yield f"{name}, scale {scale}, {seconds} s", row


def main():
    parts = {
        "yardsticks": yardstick_rows,
        "untuned": untuned_rows,
        "threads": thread_rows,
        "sweeps": sweep_rows,
        "start": start_rows,
        "memory": memory_rows,
    }
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("--parts", nargs="+", choices=parts, default=list(parts))
    add("--models", nargs="+", choices=[*YARDSTICKS, *UNTUNED])
    add("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    add("--march", default="native", help="the processor that every program is compiled for")
    add("--build", type=Path, help="a folder that keeps the others' compiled code")
    reference = Path(__file__).resolve().parents[2] / "shared" / "reference"
    add("--reference", type=Path, default=reference, help="the folder with yardsticks.py")
    options = parser.parse_args()
    print(f"Brian2 {b2.__version__}; × is speed relative to Brian2")
    with tempfile.TemporaryDirectory() as temporary:
        options.build = (options.build or Path(temporary)).resolve()
        options.build.mkdir(exist_ok=True)
        for part in options.parts:
            table = pd.DataFrame.from_dict(dict(parts[part](options)), orient="index")
            print(f"\n{part}\n{table.to_string(float_format='{:.3f}'.format)}", flush=True)


if __name__ == "__main__":
    main()
