"""Networks put together at random give what plain Brian2 gives."""

import numpy as np
from brian2 import ms
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

MEMBRANES = [
    ("-v / (20 * ms)", "exact"),
    ("(u - v) / tau", "euler"),
    ("(0.3 - v) / tau", "exact"),
    ("-clip(v, -inf, 0.02) / dt", "euler"),
    ("(v * v / 3 - v - u) / (10 * ms)", "rk2"),
]
ON_PRE = [
    "v_post += w",
    "v_post += w * (1 - v_post)",
    "u_post += w / 3; v_post += w",
    "v_post += w * tau_pre / (20 * ms)",
    "v_post = clip(v_post + w, -1, 2)",
    "v_post += w * int(not_refractory_pre) + 0.1 * u_pre",
    "v_post += w; u_pre += 0.001",
    "v_post += w * x; x = 0.9 * x + 0.2",
    "v_post += w; a += 0.02; w -= 0.1 * b",
    "v_post += w * (1 - a); a += 0.1 * w",
]
ON_POST = [
    None,
    None,
    "b += 0.03; w += 0.1 * a",
    "x = 0.5",
    "w += 0.01 * exp((lastspike_pre - t) / ms)",
]
SYNAPSE = """w : 1
             x : 1
             da/dt = -a / (7 * ms) : 1 (event-driven)
             db/dt = -b / (tau_b * ms) : 1 (event-driven)"""

projections = st.fixed_dictionaries(
    {
        "on_pre": st.sampled_from(ON_PRE),
        "on_post": st.sampled_from(ON_POST),
        "p": st.sampled_from([0.02, 0.6]),
        "delay": st.sampled_from([0, 0, 1, 4]),
        "order": st.sampled_from([-1, 2]),
        "when": st.sampled_from(["synapses", "synapses", "start", "end"]),
        "part": st.booleans(),
        "carry": st.booleans(),
    }
)


@settings(max_examples=12, phases=[Phase.generate], suppress_health_check=list(HealthCheck))
@given(
    n=st.sampled_from([37, 2, 8, 64, 65]),
    membrane=st.sampled_from(MEMBRANES),
    frozen=st.booleans(),
    refractory=st.sampled_from([3 * ms, 0 * ms, "tau / 4", "u > 0.08"]),
    reset=st.sampled_from(["v = 0", "v -= 1; u += 0.1", "v = -0.1 * exp(u)"]),
    regularly=st.sampled_from([None, ("start", 1), ("end", 3), ("before_resets", 2)]),
    wanted=st.lists(projections, min_size=1, max_size=2),
    n_steps=st.sampled_from([90, 1, 63, 129]),
)
def test_generated(make, check, n, membrane, frozen, refractory, reset, regularly, wanted, n_steps):
    equation, method = membrane
    model = f"""dv/dt = {equation} : 1 {"(unless refractory)" * frozen}
                du/dt = -u / (30 * ms) : 1
                tau : second (constant)"""
    net = make(n, model=model, method=method, refractory=refractory, reset=reset)
    net.neurons.tau = np.linspace(8, 24, n) * ms
    if regularly:
        net.neurons.run_regularly("v *= 0.97", when=regularly[0], dt=regularly[1] * ms)
    carry = []
    for each in wanted:
        plastic = each["on_post"] or "a +=" in each["on_pre"] or "x" in each["on_pre"]
        synapses = net.add(
            net.neurons[n // 2 :] if each["part"] else net.neurons,
            model=SYNAPSE if plastic else "w : 1",
            scale=3 / (n * each["p"] + 8),
            namespace={"tau_b": 12},
            **{key: each[key] for key in ("on_pre", "on_post", "p")},
        )
        synapses.delay = np.arange(len(synapses)) % (each["delay"] + 1) * ms
        synapses.pre.order, synapses.pre.when = each["order"], each["when"]
        carry += [(synapses, "w"), (net.neurons, "u")] * each["carry"]
    check(net.simulator(carry=carry), net.spikes(2, n_steps), silent_is_fine=True)
