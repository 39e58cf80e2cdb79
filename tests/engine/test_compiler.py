"""The cache of compiled code, and other compilers and processors."""

import platform
import shutil
import subprocess
import sys
import time

import brian2 as b2
import pytest

from brainsnn.engine import compiler, integrators

SOURCE = 'extern "C" __attribute__((visibility("default"))) int answer() { return 42; }'
LOAD = (
    f"from brainsnn.engine.compiler import load_library; print(load_library({SOURCE!r}).answer())"
)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    """An empty cache, and a compiler that logs its builds and can be made to stall."""
    wrapper = tmp_path / "cxx"
    wrapper.write_text(
        '#!/bin/sh\ncase "$*" in *" -E "*) exec c++ "$@";; esac\n'
        f'echo built >> "{tmp_path}/log"\nc++ "$@" || exit\n'
        f'while [ -e "{tmp_path}/stall" ]; do sleep 0.05; done\n'
    )
    wrapper.chmod(0o700)
    monkeypatch.setenv("CXX", str(wrapper))
    monkeypatch.setenv("BRAINSNN_CACHE_DIR", str(tmp_path / "a cache"))
    return tmp_path / "a cache"


def start():
    return subprocess.Popen([sys.executable, "-c", LOAD], stdout=subprocess.PIPE, text=True)


def answer(process):
    return process.communicate(timeout=60)[0].strip()


def n_builds(cache):
    return len((cache.parent / "log").read_text().split())


def test_processes_share_an_empty_cache(cache):
    assert [answer(process) for process in [start() for _ in range(5)]] == ["42"] * 5
    assert n_builds(cache) == 1


@pytest.mark.parametrize("suffix", ["so", "sha256"])
def test_a_damaged_entry_is_rebuilt(cache, suffix):
    answer(start())
    (entry,) = cache.glob(f"*.{suffix}")
    entry.write_bytes(entry.read_bytes()[: entry.stat().st_size // 2])
    assert answer(start()) == "42"
    assert n_builds(cache) == 2


def test_a_killed_compile_leaves_nothing_in_the_way(cache):
    stall = cache.parent / "stall"
    stall.touch()
    with start() as process:
        while not list(cache.glob("*.part")) and process.poll() is None:
            time.sleep(0.02)
        process.kill()
    time.sleep(0.2)
    stall.unlink()
    assert answer(start()) == "42"
    assert not list(cache.glob("*.part"))


def test_a_cache_that_cannot_be_written_is_not_needed(cache):
    cache.write_text("a file where the folder should be")
    assert answer(start()) == "42"


def test_unlike_machines_get_their_own_binaries(cache, monkeypatch):
    """The same command, where the compiler finds another processor."""
    wrapper = cache.parent / "cxx"
    answer(start())
    wrapper.write_text(wrapper.read_text().replace("exec c++", "exec c++ -D__OTHER_PROCESSOR__"))
    assert answer(start()) == "42"
    assert len(list(cache.glob("*.so"))) == 2


def test_a_failed_compile_gives_its_reason(cache):
    with pytest.raises(compiler.Unsupported, match="compiler failed"):
        compiler.load_library("not C++")


def test_a_solution_is_kept_for_its_own_equations_and_checked(tmp_path, monkeypatch):
    monkeypatch.setattr(integrators, "cache_dir", lambda: tmp_path)

    def solve(side, **variables):
        with integrators.remembered_solutions():
            return b2.exact(b2.Equations(f"dv/dt = {side} : 1"), variables)

    solved = solve("-v / tau")
    (entry,) = tmp_path.iterdir()
    with monkeypatch.context() as patch:
        patch.setattr(type(b2.exact), "__call__", None)
        assert solve("-v / tau") == solved
    entry.write_text(entry.read_text().replace("tau", "dt"))
    assert solve("-v / tau") == solved != solve("(1 - v) / tau")
    table, clock = b2.TimedArray([0, 1], b2.ms), b2.Clock(b2.ms)
    assert "table" in solve("(table(t) - v) / tau", table=table, dt=clock.variables["dt"])
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize(
    ("cxx", "flags"),
    [("c++", "-march=x86-64"), ("c++", "-march=native -mno-avx512f"), ("clang++", "")],
)
def test_other_compilers_and_vector_units(make, check, monkeypatch, cxx, flags):
    if not shutil.which(cxx) or (flags and platform.machine() != "x86_64"):
        pytest.skip(f"needs {cxx} {flags}")
    monkeypatch.setenv("CXX", cxx)
    monkeypatch.setenv("BRAINSNN_CXXFLAGS", flags)
    net = make(150, reset="v = clip(-abs(v) / exp(v), -0.12, 1)")
    net.add(p=0.2, scale=0.1)
    check(net.simulator(), net.spikes())
    rule = "v_post += w * exp(-w); w = clip(w - 0.01 * int(v_post > 0.5), -0.1, 0.1)"
    paired = net.add(net.source, on_pre="w = clip(-w + 0.01 * int(v_post > 0), -1, 1)", p=0.5)
    learning = net.add(on_pre=rule, p=0.1, scale=0.1)
    check(net.simulator(carry=[(paired, "w"), (learning, "w")]), net.spikes())
