import re
import subprocess
from types import SimpleNamespace

import brian2 as b2
import numpy as np
import pytest

from brainsnn.engine import Simulator, SpikeRecord, compiled, compiler, trials
from brainsnn.testing import assert_matches_brian2

LIF = {
    "model": "dv/dt = -v / (20 * ms) : 1 (unless refractory)",
    "threshold": "v > 1",
    "reset": "v = 0",
    "refractory": 3 * b2.ms,
    "method": "exact",
}


@pytest.fixture(autouse=True, scope="module")
def numpy_target():
    """Building a network runs Brian2 code, which would otherwise be compiled with Cython."""
    before = b2.prefs.codegen.target
    b2.prefs.codegen.target = "numpy"
    yield
    b2.prefs.codegen.target = before


def connect(senders, receivers, model="w : 1", on_pre="v_post += w", p=0.3, scale=0.4, **options):
    """Random synapses in random order, some of them between the same two neurons."""
    rng = np.random.default_rng([len(senders), len(receivers)])
    n = max(int(p * len(senders) * len(receivers)), 1)
    options.setdefault("clock", receivers.clock)
    synapses = b2.Synapses(senders, receivers, model, on_pre=on_pre, **options)
    synapses.connect(i=rng.integers(len(senders), size=n), j=rng.integers(len(receivers), size=n))
    synapses.w_ = scale * rng.uniform(-0.4, 1, n)
    return synapses


def make(n=37, dt=b2.ms, n_inputs=11, drive="v_post += w", scale=0.8, **neuron):
    """Inputs and the neurons they drive."""
    clock = b2.Clock(dt)
    source = b2.SpikeGeneratorGroup(n_inputs, [], [] * b2.ms, clock=clock)
    neurons = b2.NeuronGroup(n, **LIF | neuron, clock=clock)
    driving = connect(source, neurons, on_pre=drive, scale=scale)
    network = b2.Network(source, neurons, driving)

    def simulator(record=neurons, **options):
        options.setdefault("namespace", {})
        return Simulator(network, source, record, **options)

    def spikes(n_trials=2, n_steps=70, density=0.2):
        return np.random.default_rng(0).random((n_trials, n_inputs, n_steps)) < density

    def add(senders=neurons, receivers=neurons, *args, **options):
        synapses = connect(senders, receivers, *args, **options)
        network.add(synapses)
        return synapses

    return SimpleNamespace(**locals())


def assert_close(actual, expected):
    if isinstance(expected, dict):
        assert actual.keys() == expected.keys()
        for name in expected:
            assert_close(actual[name], expected[name])
    elif isinstance(expected, SpikeRecord):
        assert actual == expected
    else:
        assert b2.have_same_dimensions(actual, expected)
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        expected = np.asarray(expected, float)
        margin = 1e-9 * np.abs(expected).max(initial=0)
        np.testing.assert_allclose(np.asarray(actual, float), expected, rtol=0, atol=margin)


def check(simulator, spikes, silent_is_fine=False):
    """Compiled code gives Brian2's spikes, weights, states and monitors, alone and in batches."""
    assert simulator.compiled, simulator.reason
    record = assert_matches_brian2(simulator, spikes)
    assert silent_is_fine or record.n_spikes > 5
    if (record.states or record.monitors) and not simulator.carried:
        expected = simulator.on_brian2().run(spikes)
        assert_close(record.states, expected.states)
        assert_close(record.monitors, expected.monitors)
    if not simulator.carried:
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(trials, "batch_sizes", lambda n_trials, *_: [n_trials])
            many = np.tile(spikes, (5, 1, 1))
            assert simulator.run(many) == SpikeRecord.concatenate([record] * 5)
    return record


@pytest.fixture(scope="session", name="make")
def make_fixture():
    return make


@pytest.fixture(scope="session", name="check")
def check_fixture():
    return check


@pytest.fixture(scope="session", name="assert_close")
def assert_close_fixture():
    return assert_close


# SIMDe stands in for the intrinsics. It lacks those on masks, and glibc's functions of eight lanes.
INTRINSICS = ("add", "cmp", "fmadd", "max", "min", "mov", "roundscale", "sqrt")
EMULATION = """#define SIMDE_X86_AVX512F_ENABLE_NATIVE_ALIASES
#include <immintrin.h>
{headers}
#define __AVX512BW__
#define __AVX512DQ__
#define asm(...) m.bits = *from
#define _store_mask8(to, m) (*(to) = (m))
#define _kand_mask8(a, b) ((a) & (b))
#define _kor_mask8(a, b) ((a) | (b))
#define _knot_mask8(a) (~(a))
{kernel}
static_assert(WIDTH == 8);
#define EACH(x) {{ for (int k = 0; k < 8; k++) a[k] = x; return a; }}
extern "C" Part _ZGVeN8vv_pow(Part a, Part b) EACH(pow_(a[k], b[k]))
{functions}
"""


@pytest.fixture
def avx512(monkeypatch):
    """Kernels are compiled for AVX-512, and then run in emulation. Gives the sources so far."""
    flags = "-march=x86-64-v3 -E -include simde/x86/avx512/cmp.h -xc++ /dev/null"
    if subprocess.run(["c++", *flags.split()], capture_output=True).returncode:
        pytest.skip("needs x86-64 and the headers of SIMDe (libsimde-dev)")
    sources = set()

    def load_library(source, gcc_flags):
        flags = ["-march=x86-64-v4", "-Wl,--no-undefined"]
        compiler.load_library(source, flags, gcc_flags=gcc_flags)
        sources.add(source)
        functions = re.findall(r"VECTOR_MATH\((?!name)(\w+)\)", source)
        emulated = EMULATION.format(
            headers="\n".join(f"#include <simde/x86/avx512/{x}.h>" for x in INTRINSICS),
            kernel=source,
            functions="\n".join(
                f'extern "C" Part _ZGVeN8v_{x}(Part a) EACH({x}_(a[k]))' for x in functions
            ),
        )
        return compiler.load_library(emulated, ["-mno-avx512f", "-O1"])

    monkeypatch.setattr(compiled, "load_library", load_library)
    return sources
