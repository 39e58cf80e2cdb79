"""The code for AVX-512, on processors that lack it. For all of the engine's tests on it, pass
`-o usefixtures=avx512` to pytest."""

import platform
import re
import subprocess

import brian2 as b2
import numpy as np
import pytest
from brian2 import ms

from brainsnn.engine.compiler import render

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="needs x86-64")
OPERATIONS = [
    *(f"(a {sign} b).store(flags)" for sign in ("<", "<=", "==", "!=", ">=", ">")),
    *(f"{x}.store(flags)" for x in ("and_(m, a < b)", "or_(m, a < b)", "not_(m)")),
    *(f"{x}(a).store(out)" for x in ("floor_", "ceil_", "trunc_", "sqrt_")),
    *(f"{x}(a, b).store(out)" for x in ("greater", "lesser")),
    *(f"{x}(m, a, b).store(out)" for x in ("select_", "add_where_")),
    "fused(a, b, Vec::load(out)).store(out)",
]


def test_built_in_functions_give_the_instructions_of_the_intrinsics():
    source = "\n".join(map(render, ["interface.h", "simd.h", "functions.h"]))
    for k, operation in enumerate(OPERATIONS):
        source += f"""
            EXPORT void f{k}(const double* in, double* out, uint8_t* flags) {{
                const Vec a = Vec::load(in), b = Vec::load(in + 8);
                const Mask m = Mask::load(flags);
                {operation};
            }}"""

    def instructions(*flags):
        command = [
            "c++",
            "-std=c++17",
            "-O2",
            "-march=x86-64-v4",
            *flags,
            "-S",
            "-o-",
            "-xc++",
            "-",
        ]
        text = subprocess.check_output(command, input=source, text=True)
        return re.findall(r"^\t[kv].*", text, re.MULTILINE)

    ours = instructions()
    assert sum("zmm" in line for line in ours) >= len(OPERATIONS)
    assert ours == instructions("-include", "immintrin.h")


def test_eight_lanes_give_brian2s_results(make, check, avx512):
    """Single trials, batches, gathered synapses, sums and the functions that have a vector form."""
    model = """dv/dt = (0.1 * tanh(u) + 0.01 * abs(v) ** 1.5 - v) / (9 * ms) : 1 (unless refractory)
               du/dt = (exp(-v) + floor(3 * v) - ceil(v) + sqrt(abs(u)) - 2 * u) / (9 * ms) : 1
               total : 1"""
    threshold = "v > 1 or (u >= 1.5 and not v <= 0.5 and v != u) or int(3 * v) == -2"
    net = make(70, model=model, method="euler", threshold=threshold, reset="v = clip(-u, -0.2, 0)")
    check(net.simulator(), net.spikes())
    rule = "v_post += w + 0.01 * total_post; w = clip(w - 0.01 * exp(-v_post), -0.1, 0.1)"
    model = "w : 1\ntotal_post = w * v_pre : 1 (summed)"
    learning = net.add(model=model, on_pre=rule, on_post="w += 0.01 * u_pre**2", scale=0.1)
    check(net.simulator(carry=[(learning, "w")]), net.spikes())
    assert len(avx512) == 3


def test_eight_lanes_draw_the_same_random_numbers(make, request):
    def draws():
        net = make(21, model="v : 1\nx : 1", method=None, refractory=False)
        net.neurons.run_regularly("x = rand() + randn() + poisson(2)")
        net.network.add(b2.PoissonInput(net.neurons, "v", 20, 0.05 / ms, 0.1))
        simulator = net.simulator(final=[(net.neurons, "x")])
        assert simulator.compiled
        return simulator.run(net.spikes(), seed=1), net.neurons

    expected, neurons = draws()
    kernels = request.getfixturevalue("avx512")
    record, twins = draws()
    assert kernels
    assert record == expected
    np.testing.assert_array_equal(record.final[twins, "x"], expected.final[neurons, "x"])
