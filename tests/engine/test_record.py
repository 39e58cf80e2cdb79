import pickle
import subprocess
import sys

import brian2 as b2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from brainsnn.engine import SpikeRecord, bin_edges


def test_by_hand():
    record = SpikeRecord.from_events([1, 0, 0, 0], [2, 3, 0, 3], [0, 2, 2, 1], (2, 3, 4), 0.5)
    assert record.trial.tolist() == [0, 0, 0, 1]
    assert record.step.tolist() == [0, 3, 3, 2]
    assert record.neuron.tolist() == [2, 1, 2, 0]
    assert record.counts().tolist() == [[0, 1, 2], [1, 0, 0]]
    assert record.first_steps().tolist() == [[-1, 3, 0], [2, -1, -1]]
    assert record.binned([1, 3, 4])[0].tolist() == [[0, 0], [0, 1], [0, 1]]
    i, t = record.to_brian2(0)
    assert i.tolist() == [2, 1, 2] and np.all(t == [0, 1.5, 1.5] * b2.second)
    assert bin_edges(10, 3).tolist() == [0, 3, 6, 10]


@given(arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=7)))
def test_agrees_with_the_dense_array(dense):
    record = SpikeRecord.from_dense(dense, 0.004)
    assert np.array_equal(record.to_dense(), dense)
    assert np.array_equal(record.binned(dense.shape[2]), dense)
    assert np.array_equal(record.counts(), dense.sum(axis=2))
    assert np.array_equal(record.first_steps(), np.where(dense.any(2), dense.argmax(2), -1))
    assert record[::-1] == SpikeRecord.from_dense(dense[::-1], 0.004)
    assert record == SpikeRecord.concatenate(record) == pickle.loads(pickle.dumps(record))
    assert record != SpikeRecord.from_dense(~dense, 0.004)


def test_from_a_monitor():
    group = b2.SpikeGeneratorGroup(3, [2, 0, 1], [0, 4, 5] * b2.ms, dt=b2.ms)
    monitor = b2.SpikeMonitor(group)
    b2.Network(group, monitor).run(10 * b2.ms, namespace={})
    record = SpikeRecord.from_monitor(monitor, n_trials=2)
    assert record == SpikeRecord.from_events([0, 0, 1], [0, 4, 0], [2, 0, 1], (2, 3, 5), 0.001)
    with pytest.raises(ValueError, match="do not split"):
        SpikeRecord.from_monitor(monitor, n_trials=3)
    with pytest.raises(ValueError, match="trial 1"):
        SpikeRecord.from_monitor(monitor, n_steps=5)


@pytest.mark.parametrize("bins", [0, 5, 1.5, [0], [0, 0], [2, 1], [-1, 2], [0, 5], [0, 1.5], "a"])
def test_bad_bins(bins):
    with pytest.raises(ValueError, match=r"[Bb]in"):
        SpikeRecord.from_dense(np.ones((1, 2, 4), bool), 1).binned(bins)


def test_unlike_records_do_not_join():
    records = [SpikeRecord.from_dense(np.ones((1, 2, 4), bool), dt) for dt in (1, 2)]
    with pytest.raises(ValueError, match="same"):
        SpikeRecord.concatenate(records)


def test_needs_no_brian2():
    code = (
        "import sys, brainsnn.testing, brainsnn.engine.record; assert 'brian2' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@given(st.integers(0, 1000), st.integers(0, 5))
def test_records_side_by_side_equal_one_of_all_their_neurons(seed, cut):
    dense = np.random.default_rng(seed).random((3, 5, 7)) < [[[0.4]], [[0.0]], [[0.1]]]
    first, second = (SpikeRecord.from_dense(part, 0.01) for part in np.split(dense, [cut], axis=1))
    assert first.beside(second) == SpikeRecord.from_dense(dense, 0.01)
