"""After each run on the device, everything is as Brian2 would have left it."""

import ast
import gc
import os
import runpy
import signal
import subprocess
import sys
import threading
import warnings
import weakref
from pathlib import Path

import brian2 as b2
import numpy as np
import pytest
from brian2 import Hz, ms, second
from brian2.devices.device import reset_device
from brian2.utils.logger import catch_logs

import brainsnn
from brainsnn.engine import PlainBrian2Warning, compiled, compiler, threads

STDP = {
    "model": """w : 1
                dx/dt = -x / tau_x : 1 (event-driven)
                dy/dt = -y / (15 * ms) : 1 (event-driven)""",
    "on_pre": "v_post += w; x += 0.01; w = clip(w - y, -0.3, 0.5)",
    "on_post": "y += 0.012; w = clip(w + x, -0.3, 0.5)",
}
DEPRESSING = {
    "model": "w : 1\ndx/dt = (1 - x) / tau_x : 1 (event-driven)",
    "on_pre": "v_post += w * x; x *= 0.7",
}
STATIC = {"model": "w : 1", "on_pre": "v_post += w"}
KINETIC = {
    "model": """w : 1
                used : boolean
                dx/dt = -x / tau_x : 1 (clock-driven)
                drive_post = 0.015 + w * x * int(used) : 1 (summed)""",
    "on_pre": "x += 0.5",
    "on_post": "used = x > 0.2",
    "method": "euler",
}
GAPS = {"model": "w : 1\ndrive_post = 0.015 + w * tanh(v_pre - v_post) : 1 (summed)"}


def build(rule=STATIC, n=40, p=0.3, **options):
    rng = np.random.default_rng(n)
    names = {"tau": 5 * ms, "tau_x": 10 * ms}
    neurons = b2.NeuronGroup(
        n,
        "dv/dt = (drive - v) / tau : 1 (unless refractory)\ndrive : 1",
        threshold="v > 1",
        reset="v = 0",
        refractory=2 * ms,
        method="exact",
        namespace=names,
        dt=0.5 * ms,
    )
    neurons.drive = rng.uniform(0.5, 2, n)
    synapses = b2.Synapses(
        neurons, neurons, **rule, namespace=names, clock=neurons.clock, name="loop", **options
    )
    size = int(p * n * n)
    synapses.connect(i=rng.integers(n, size=size), j=rng.integers(n, size=size))
    synapses.w = rng.uniform(-1, 1, size) / (p * n)
    monitor = b2.SpikeMonitor(neurons)
    return b2.Network(neurons, synapses, monitor), neurons, synapses, monitor


@pytest.mark.parametrize("rule", [STATIC, STDP, DEPRESSING])
@pytest.mark.parametrize("delayed", [False, True])
def test_many_runs_with_changes_between_them(compare, rule, delayed):
    def script():
        network, neurons, synapses, _ = build(rule)
        beat = b2.SpikeGeneratorGroup(2, [0, 1], [1, 4] * ms, period=6 * ms, clock=neurons.clock)
        driving = b2.Synapses(beat, neurons, on_pre="v += 0.1", delay=3 * ms, clock=neurons.clock)
        driving.connect()
        part = neurons[5:20]
        network.add(
            beat,
            driving,
            b2.SpikeMonitor(part, variables=["v", "drive"], name="with_variables"),
            b2.SpikeMonitor(part, record=False, name="counts"),
            b2.PopulationRateMonitor(part),
            b2.StateMonitor(synapses, "w", [0, 7], dt=2 * ms),
        )
        if delayed:
            synapses.delay = np.arange(len(synapses)) % 9 * ms
        for change in [
            lambda: None,
            lambda: neurons.namespace.update(tau=3 * ms),
            lambda: setattr(synapses, "w", "w * 1.5"),
            network.store,
            lambda: synapses.connect(i=[0, 1], j=[5, 6]),
            lambda: setattr(synapses, "delay", synapses.delay[:] / 3),
            network.restore,
            lambda: neurons.namespace.update(tau_x=4 * ms),
            lambda: setattr(neurons.clock, "dt", 0.25 * ms),
            lambda: beat.set_spikes([1], [network.t + 2 * ms]),
            lambda: setattr(synapses, "active", False),
            lambda: setattr(synapses, "active", True),
        ]:
            change()
            network.run(7 * ms, namespace={})
            # This run takes over the spikes in transit without Brian2's having seen them.
            network.run(4 * ms, namespace={})
            yield network

    compare(script)


def test_summed_synapses_keep_their_spikes_in_transit(compare):
    def script():
        network, _, synapses, _ = build(KINETIC, n=150, p=0.5)
        synapses.delay = np.arange(len(synapses)) % 3 * ms
        for _ in range(2):
            network.run(13 * ms, namespace={})
            assert network.t < 20 * ms or np.any(synapses.used[:])
            yield network

    compare(script)


def test_a_changed_number_or_duration_does_not_compile(device):
    network, neurons, synapses, _ = build()
    network.run(2 * ms)
    libraries = len(compiler._loaded)
    neurons.namespace["tau"] = 7 * ms
    network.run(3 * ms)
    synapses.delay = 2 * ms
    neurons.clock.dt = 0.1 * ms
    network.run(0 * ms)
    build(n=77)[0].run(1 * second)
    assert device.runs == {None: 4} and len(compiler._loaded) == libraries


def test_a_bare_run_takes_objects_and_constants_from_its_scope(device):
    rate = 100 * Hz
    group = b2.NeuronGroup(1, "dv/dt = rate : 1")
    b2.run(10 * ms)
    rate = -rate / 2
    b2.run(10 * ms)
    assert group.v[0] == pytest.approx(0.5) and b2.defaultclock.t == 20 * ms
    rate = 1 * ms
    with pytest.raises(b2.BrianObjectException):
        b2.run(1 * ms)
    assert device.runs == {None: 2}


@pytest.mark.parametrize("when", ["start", "after_thresholds", "end"])
def test_python_between_steps_reads_and_writes_everything(compare, when):
    def script():
        network, neurons, synapses, monitor = build(STDP, delay=1 * ms)
        seen = b2.StateMonitor(neurons, "v", [0], dt=100 * ms)
        weights = synapses.w[:]

        def meddle(t):
            neurons.v_[0] += 0.001 * monitor.num_spikes + 0.01 * len(neurons.spikes) + float(t[:])
            weights[:5] *= 1 - synapses.x[3]
            seen.record_single_timestep()
            if t[:] > 20 * ms and monitor.num_spikes % 2:
                network.stop()

        network.add(seen, b2.NetworkOperation(meddle, when=when, dt=1.5 * ms))
        for _ in range(2):
            network.run(40 * ms, namespace={})
            yield network
        assert network.t < 80 * ms

    compare(script)


def test_an_error_in_a_network_operation_is_the_users(device):
    network, *_ = build()
    network.add(b2.NetworkOperation(lambda t: 1 / int(t[:] < 3 * ms), dt=ms))
    with pytest.raises(ZeroDivisionError):
        network.run(10 * ms)
    assert device.compiled and network.t == 3 * ms


def test_synapses_onto_and_from_synapses(compare):
    def script():
        network, neurons, synapses, _ = build({**STATIC, "model": "w : 1\ntotal : 1"})
        options = {"clock": neurons.clock}
        glia = b2.Synapses(
            neurons,
            synapses,
            "total_post = v_pre : 1 (summed)",
            on_pre="w_post *= 0.99",
            name="glia",
            **options,
        )
        glia.connect(i=np.arange(90) % 40, j=np.arange(90) * 5)
        reader = b2.NeuronGroup(3, "y : 1", name="reader", **options)
        back = b2.Synapses(synapses, reader, "y_post = total_pre : 1 (summed)", **options)
        back.connect(i=[5, 10, 15], j=[0, 0, 2])
        network.add(glia, reader, back)
        network.run(30 * ms, namespace={})
        assert reader.y[0]
        yield network

    compare(script)


def test_functions_with_cpp_code(compare):
    table = np.array([0.5, 1.0, 2.0])

    @b2.implementation("cpp", "double half(double x) { return x / 2; }")
    @b2.check_units(x=1, result=1)
    def half(x):
        return x / 2

    @b2.implementation(
        "cpp",
        "double scaled(double x, int k) { return half(x) * _namespace_table[k % 3]; }",
        namespace={"_table": table},
        dependencies={"half": half},
    )
    @b2.check_units(x=1, k=1, result=1)
    def scaled(x, k):
        return x / 2 * table[np.asarray(k, int) % 3]

    def script():
        network, neurons, *_ = build({**STATIC, "on_pre": "v_post += half(w)"})
        neurons.run_regularly("v += 0.1 * scaled(v, i)")
        network.run(20 * ms, namespace={"half": half, "scaled": scaled})
        yield network

    compare(script)


def test_a_function_is_called_once_for_each_event_even_if_its_value_is_dropped(device):
    @b2.implementation("cpp", "int calls(int add) { static int n = 0; return n += add; }")
    @b2.check_units(add=1, result=1)
    def calls(add):
        raise AssertionError

    group = b2.NeuronGroup(
        5, "n : 1", threshold="i < 3", reset="unused = calls(1 + 0 * i + i // 9)"
    )
    group.run_regularly("n = calls(i // 9)", when="end")
    b2.run(1 * ms)
    assert device.compiled and list(group.n) == [30] * 5


def test_what_is_not_compiled_runs_on_brian2_and_says_why_once(device):
    only_python = b2.check_units(x=1, result=1)(lambda x: x + 1)
    group = b2.NeuronGroup(1, "v : 1", namespace={"only_python": only_python})
    group.run_regularly("v = only_python(v)")
    with pytest.warns(PlainBrian2Warning, match="'only_python' has no C") as caught:
        b2.run(1 * ms)
    assert caught.pop(PlainBrian2Warning).filename == __file__
    with warnings.catch_warnings():
        warnings.simplefilter("error", PlainBrian2Warning)
        b2.run(1 * ms)
    assert group.v[0] == 20 and device.compiled is False


@pytest.mark.filterwarnings("ignore::brainsnn.engine.PlainBrian2Warning")
def test_brian2_and_the_engine_take_turns(compare):
    def script():
        network, *_ = build(STDP, delay=4 * ms)
        for profile in (False, True, False):
            network.run(9 * ms, namespace={}, profile=profile)
        yield network

    compare(script, compiled=False)


def test_seed_and_restore_cover_the_noise(device):
    group = b2.PoissonGroup(200, 100 * Hz)
    monitor = b2.SpikeMonitor(group)
    network = b2.Network(group, monitor)

    def spikes(duration=20):
        network.run(duration * ms)
        return list(monitor.i)

    b2.seed(1)
    network.store()
    first = spikes()
    network.restore()
    assert spikes() != first
    network.restore(restore_random_state=True)
    assert spikes() == first
    network.restore()
    b2.seed(1)
    network.run(5 * ms)
    network.store("midway")
    for _ in range(2):
        network.restore("midway", restore_random_state=True)
        assert spikes(15) == first


def test_reports_see_the_network_and_can_stop_it(device, capsys):
    network, _, _, monitor = build()
    reports = []

    def report(elapsed, completed, start, duration):
        reports.append((completed, monitor.num_spikes))
        if len(reports) == 3:
            b2.stop()

    network.run(1e6 * second, report=report, report_period=1 * ms)
    assert reports[0] == (0, 0) < reports[1] < reports[2] == reports[3]
    assert reports[3][0] == pytest.approx(network.t_ / 1e6)
    network.run(1 * ms, report="text")
    assert "100%" in capsys.readouterr().out


@pytest.mark.parametrize("stops", [True, False])
def test_ctrl_c_leaves_a_network_that_can_go_on(device, monkeypatch, stops):
    network, neurons, _, monitor = build(STDP, delay=2 * ms)
    network.run(0 * ms)
    timer = threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT))
    monkeypatch.setitem(b2.prefs, "core.stop_on_keyboard_interrupt", stops)
    previous = signal.signal(signal.SIGINT, b2._InterruptHandler(signal.default_int_handler))
    try:
        timer.start()
        network.run(1e6 * second)
        assert stops
    except KeyboardInterrupt:
        assert not stops
    finally:
        signal.signal(signal.SIGINT, previous)
    assert 0 < network.t_ == neurons.t_[:] < 1e6
    network.run(50 * ms)
    unbroken, _, _, expected = build(STDP, delay=2 * ms)
    unbroken.run(network.t)
    assert monitor.num_spikes == pytest.approx(expected.num_spikes, rel=0.01)


def test_brian2_still_warns_of_nan_and_of_names_that_clash(device):
    drive = 3  # noqa: F841
    group = b2.NeuronGroup(
        1, "dv/dt = (1 - v) / us : 1\ndrive : 1", threshold="drive > 1", method="euler"
    )
    with catch_logs() as logs:
        b2.Network(group).run(50 * ms)
    assert device.compiled
    assert {"resolution_conflict", "invalid_values"} <= {log[1].split(".")[-1] for log in logs}


def test_brian2_still_warns_of_an_object_that_was_left_out(device):
    network, *_ = build()
    forgotten = b2.NeuronGroup(1, "v : 1", name="forgotten")
    forgotten.namespace["itself"] = forgotten
    gc.collect()
    with catch_logs() as logs:
        del forgotten
        network.run(1 * ms, namespace={})
    assert any("'forgotten'" in log[2] for log in logs)


def test_a_network_that_has_run_can_be_dropped(device):
    network, neurons, synapses, monitor = build(STDP, delay=2 * ms)
    network.run(9 * ms, namespace={})
    gc.collect()
    runners, alive = len(device._runners), weakref.ref(neurons)
    del network, neurons, synapses, monitor
    gc.collect()
    assert alive() is None and len(device._runners) < runners


@pytest.mark.parametrize(
    "rule", [STATIC, STDP, {**STATIC, "on_pre": "v_post += w * rand() * drive_pre"}, GAPS, KINETIC]
)
def test_threads_change_nothing(device, monkeypatch, rule):
    """Also when their number changes during a run, and the targets are cut into tiles."""
    monkeypatch.setattr(compiled, "count_shares", lambda sharing, n_threads: n_threads)
    results = []
    for n_jobs in (1, 3):
        choices = iter([(n_jobs, 0.0), (1, 0.0), (min(2, n_jobs), 0.0)] * 1000)
        monkeypatch.setattr(threads.Pacer, "next_stretch", lambda _, at=choices: next(at))
        b2.set_device("brainsnn", n_jobs=n_jobs)
        b2.seed(0)
        network, neurons, synapses, monitor = build(rule, n=500, p=0.2)
        noise = b2.PoissonGroup(100, 50 * Hz, clock=neurons.clock)
        late = b2.Synapses(noise, neurons, on_pre="v += 0.05", clock=neurons.clock)
        late.connect(p=0.5)
        late.delay = "rand() * 3 * ms"
        network.add(noise, late, b2.PoissonInput(neurons[100:], "v", 10, 50 * Hz, 0.05))
        network.run(30 * ms, namespace={})
        network.run(30 * ms, namespace={})
        results.append([monitor.i[:], monitor.t_[:], neurons.v[:], synapses.w[:].copy()])
        results[-1] = [np.array(each) for each in results[-1]]
        reset_device()
    assert len(results[0][0]) > 1000 and all(map(np.array_equal, *results))


def test_the_pacer_keeps_to_what_is_quickest():
    pacer = threads.Pacer(4)
    for seconds, best in (
        ({1: 4, 2: 2, 4: 1}, 4),
        ({1: 4, 2: 30, 4: 50}, 1),
        ({1: 4, 2: 2, 4: 9}, 2),
    ):
        spent = dict.fromkeys(seconds, 0.0)
        for _ in range(300):
            n_threads, length = pacer.next_stretch()
            pacer.note(n_threads, seconds[n_threads])
            spent[n_threads] += length
        assert spent[best] > 0.75 * sum(spent.values())


@pytest.mark.parametrize("name", ["cuba", "cobahh", "brunel", "song", "vogels", "adex"])
def test_the_yardsticks_are_compiled_and_fire_as_on_brian2(reference, device, name):
    build = runpy.run_path(str(reference / "yardsticks.py"))["MODELS"][name]
    counts = []
    for each in ("runtime", "brainsnn"):
        b2.set_device(each)
        network, monitor = build(0, 8 if name in ("song", "adex") else 0.05)
        network.run(100 * ms, namespace={})
        counts.append(np.array(monitor.count))
        reset_device()
    assert device.runs == {None: 1} and counts[0].sum() > 10
    if name in ("brunel", "song"):
        assert counts[1].sum() == pytest.approx(counts[0].sum(), rel=0.25)
    else:
        assert np.array_equal(*counts)


def test_private_names_of_brian2_are_in_one_module():
    """Any private attribute that the engine does not itself define is one of Brian2's."""
    package = Path(brainsnn.__file__).parent
    files = [*package.glob("engine/*.py"), *package.glob("device/*.py")]
    nodes = [
        x for f in files if f.name != "brian2_compat.py" for x in ast.walk(ast.parse(f.read_text()))
    ]
    attributes = [x for x in nodes if isinstance(x, ast.Attribute)]
    used = {x.attr for x in attributes} | {
        str(x.value) for x in nodes if isinstance(x, ast.Constant)
    }
    used |= {x.name for x in nodes if isinstance(x, ast.alias)}
    ours = {
        x.attr
        for x in attributes
        if isinstance(x.ctx, ast.Store) and ast.unparse(x.value) == "self"
    }
    ours |= {x.name for x in nodes if isinstance(x, ast.FunctionDef)}
    ours |= {x.id for x in nodes if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)}
    private = {name for name in used - ours if name[:1] == "_" and name[1:2].isalpha()}
    assert private == {"_getframe"}


def test_the_run_command_needs_no_edit_to_a_script(tmp_path):
    (tmp_path / "constants.py").write_text("rate = 100")
    (tmp_path / "script.py").write_text(
        "import sys\nfrom brian2 import *\nfrom constants import rate\n"
        "group = NeuronGroup(1, 'dv/dt = rate * Hz : 1')\nrun(10 * ms)\n"
        "print(__name__, sys.argv[1:], round(group.v[0], 6), get_device().compiled)\n"
        "assert len(sys.argv) == 3\n"
    )

    def run(*words):
        command = [sys.executable, "-m", "brainsnn", "run", *map(str, words)]
        return subprocess.run(command, capture_output=True, text=True)

    done = run(tmp_path / "script.py", "--debug", "x")
    assert (done.returncode, done.stdout) == (0, "__main__ ['--debug', 'x'] 1.0 True\n")
    failed = run("--n-jobs", 1, tmp_path / "script.py")
    assert failed.returncode == 1 and "AssertionError" in failed.stderr
    assert "runpy" not in failed.stderr
    assert "no script" in run(tmp_path / "missing.py").stderr
