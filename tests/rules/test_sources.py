"""Rules and maps that locate, on dipoles that reach the scalp through another head than ours."""

import re
from dataclasses import replace

import mne
import nibabel
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainsnn import NeuCubeClassifier, Trials, read_trials
from brainsnn.datasets import CHANNELS, Source, simulate_eeg
from brainsnn.rules import short_rules
from brainsnn.sources import Scanner
from brainsnn.space import Cap, mni_to_talairach, scalp_positions, template_head


def new(**params):
    return NeuCubeClassifier(random_state=0).set_params(**params)


def quick_rules(model, most=12):
    return short_rules(model.frozen_for(), most, resample=False)


@pytest.fixture(scope="module")
def scanner():
    return Scanner(Cap(scalp_positions(CHANNELS), np.eye(32)), np.eye(32))


@given(st.integers(0, 2050), st.floats(-100, 100))
def test_a_dipole_of_our_own_head_is_found_whatever_the_reference(scanner, source, reference):
    head = template_head()
    pattern = head.lead_field(scanner.cap.modes, [source])[0] @ [0.5, -0.4, 0.7]
    explained = scanner.explained(pattern + reference * pattern.std())
    assert explained[source] > explained.max() - 0.02 > 0.9


def test_dipoles_planted_in_real_eeg_are_found(reference, data, monkeypatch):
    monkeypatch.syspath_prepend(reference)
    from planted import cases, load

    people = [load(path) for path in sorted(data.glob("eegmmidb/epochs/*.npz"))[:4]]
    errors, covered = [], []
    for X, y, place in cases(people, 8, seed=2):
        model = new(ch_names=people[0]["ch_names"], sfreq=160, cube__plasticity=None).fit(X, y)
        lead = quick_rules(model, 3)[1].conditions[0]
        errors.append(np.linalg.norm(lead.centre - place))
        covered.append(errors[-1] <= lead.radius)
    assert np.median(errors) <= 12 and np.mean(covered) >= 0.75


def test_imagined_movement_lowers_power_in_the_opposite_cortex(data):
    trials = read_trials(data / "eegmmidb/epochs/S007.npz", l_freq=8, h_freq=30)
    table = quick_rules(new().fit(trials[np.isin(trials.runs, (4, 8, 12))]), 4).to_frame()
    for label, side in enumerate(("right", "left")):
        lead = table[(table["class"] == label) & (table["level"] == "LOW")].iloc[0]
        assert lead["side"] == side and re.search("central gyrus|inferior parietal", lead["area"])
        assert lead["brodmann"].startswith("BA ") and lead["kind"].endswith("Hz power")


def test_gaze_is_called_eyes(data):
    trials = read_trials(data / "eegmmidb/epochs/S001.npz")
    assert quick_rules(new(cube__plasticity=None).fit(trials))[0].conditions[0].area == "eyes"


def test_flicker_is_occipital(data):
    table = quick_rules(new().fit(read_trials(min(data.glob("experiments/flicker/*"))))).to_frame()
    assert (table.groupby("class").first()["y"] < -55).all() and "eyes" not in set(table["area"])


def test_four_channels_claim_no_gyrus():
    rules = new().fit(simulate_eeg(40, ["C3", "C4", "P3", "P4"])).rules()
    assert all(area.startswith("scalp near ") for area in rules.to_frame()["area"])
    assert "BA " not in str(rules)


def test_a_rule_says_each_thing_once_and_no_rate_in_hertz(planted):
    rules = quick_rules(new().fit(planted), 30)
    statements = [condition.statement for condition in rules[0].conditions]
    assert len(set(statements)) == len(statements) > 3
    assert "unlabelled" not in str(rules) and not re.search(r"± [\d.]+ Hz", str(rules))


def test_resting_data_get_no_time_line():
    rest = simulate_eeg(80, CHANNELS[20:], duration=2, sources={0: [], 1: Source("Pz", 1, 99, 10)})
    rules = quick_rules(new().fit(rest))
    assert not rules.to_frame()["timed"].any() and not re.search(r"\d s\b", str(rules))


@pytest.fixture(scope="module")
def maps():
    sources = {"burst": Source("C4", 1.4, 0.2, 20), "wave": Source("P3", 1.0, 0.1)}
    trials = replace(simulate_eeg(40, duration=2, sources=sources, snr=4), tmin=-0.5)
    return new(cube__plasticity=None).fit(trials).maps(trials, n_bins=8), trials


def test_maps_tell_where_when_and_in_which_band(maps):
    maps, trials = maps
    for electrode, time, values in [
        ("P3", 0.5, maps.values("wave")),
        ("C4", 0.9, maps.values("burst", (18, 22))),
        ("C4", 0.9, maps.values("burst", (18, 22), baseline=True)),
    ]:
        source, when = np.unravel_index(values.argmax(), values.shape)
        place = trials.positions[trials.ch_names.index(electrode)]
        assert np.linalg.norm(maps.sources[source] - place) < 30
        assert maps.times[when] <= time <= maps.times[when + 1]
    assert maps.values("wave", (18, 22), baseline=True).max() < 100 < values.max()
    peak = maps.to_frame().nlargest(1, "difference").iloc[0]
    assert peak["class"] == "burst" and peak["area"].startswith("right") and peak["change"] > 100


def test_maps_as_an_image_and_a_source_estimate(maps, tmp_path):
    maps, _ = maps
    peak = maps.sources[maps.values("wave").max(axis=1).argmax()]
    nibabel.save(maps.to_nifti("wave"), tmp_path / "map.nii.gz")
    image = nibabel.load(tmp_path / "map.nii.gz")
    voxels = np.argwhere(image.get_fdata() == image.get_fdata().max())[:, :3]
    found = mni_to_talairach(nibabel.affines.apply_affine(image.affine, voxels.mean(axis=0)))
    assert np.linalg.norm(found - peak) < 5 and image.get_sform(coded=True)[1] == 4
    estimate = maps.to_stc("wave")
    vertex, time = estimate.get_peak()
    place = mni_to_talairach(1000 * maps.source_space()[0]["rr"][vertex])
    assert isinstance(estimate, mne.VolSourceEstimate) and abs(time - 0.5) < 0.2
    np.testing.assert_allclose(place, peak, atol=0.01)


def test_maps_name_what_they_lack(maps):
    maps, trials = maps
    with pytest.raises(ValueError, match="no class 'left'"):
        maps.values("left")
    with pytest.raises(ValueError, match="No rhythm lies"):
        maps.values("wave", (200, 300))
    boxed = Trials(trials.X[:8], trials.y[:8], sfreq=128.0)
    with pytest.raises(ValueError, match="need EEG with a head"):
        new().fit(boxed).maps(boxed)
