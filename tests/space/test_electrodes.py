import subprocess
import sys

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from brainsnn import Trials
from brainsnn.datasets import CHANNELS
from brainsnn.space import (
    beside_eyes,
    canonical_name,
    canonical_names,
    electrode_positions,
    match_channels,
    mni_to_talairach,
    nearest_neurons,
    own_positions,
    scalp_positions,
    talairach,
)
from brainsnn.space.electrodes import Derivation


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("Fc5.", "FC5"),
        ("C5..", "C5"),
        ("EEG C3-REF", "C3"),
        ("EEG FP1-LE", "Fp1"),
        ("EEG-Cz", "Cz"),
        ("C3-A2", "C3"),
        ("C4:M1", "C4"),
        ("T3", "T7"),
        ("t6", "P8"),
        ("RAW_TP9", "TP9"),
        ("Oz (µV)", "Oz"),
        ("fcc3H", "FCC3h"),
        ("Fp1-F7", None),
        ("EEG 001", None),
        ("nasion", None),
    ],
)
def test_spellings(spelling, name):
    assert canonical_name(spelling) == name


def test_names_that_depend_on_the_others():
    assert canonical_names(["EEG Fp1-CPz", "EEG C3-CPz", "ECG"]) == ["Fp1", "C3", None]
    assert canonical_names(["Fpz-Cz", "Pz-Oz"]) == [None, None]
    assert not any(canonical_names(mne.channels.make_standard_montage("biosemi128").ch_names))


@given(st.permutations([*CHANNELS, "Sensor 1"]), st.sampled_from(["{}.", "EEG {}-Ref", " {} "]))
def test_matching_ignores_order_case_and_decoration(order, pattern):
    wanted = [*CHANNELS, "Sensor 1"]
    found = [pattern.format(name.upper()) for name in order]
    assert [order[index] for index in match_channels(wanted, found)] == wanted


def test_matching_errors():
    with pytest.raises(ValueError, match=r"Missing channels: C4\. Found: C3, Cz"):
        match_channels(["C3", "C4"], ["C3", "Cz"])
    with pytest.raises(ValueError, match="'T3', 'EEG T7' name the same"):
        match_channels(["T7"], ["T3", "EEG T7"])
    with pytest.raises(ValueError, match="name the same"):
        match_channels(["T7", "T3"], ["T7"])


@pytest.mark.parametrize("table", ["montage", "thesis"])
def test_electrodes_lie_over_their_areas(table):
    names = ["F3", "F4", "O1", "O2", "T7", "T8"]
    space = talairach()
    areas = space.areas("lobe")[nearest_neurons(space, electrode_positions(names, table=table))]
    lobes = ("frontal", "occipital", "temporal")
    assert list(areas) == [f"{side} {lobe} lobe" for lobe in lobes for side in ("left", "right")]


def test_the_thesis_table_is_completed_from_the_montage():
    c3, afz = electrode_positions(["C3", "AFz"], table="thesis")
    assert list(c3) == [-30, -10, 50]
    np.testing.assert_array_equal(afz, electrode_positions(["AFz"])[0])


def test_projection_comes_near_the_published_cortical_position():
    koessler = [-49.1, -20.7, 53.2]
    assert np.linalg.norm(electrode_positions(["C3"])[0] - koessler) < 10


def test_the_bundled_table_is_the_colin27_montage():
    kind = next(
        k for k in mne.channels.get_builtin_montages() if k in ("colin27_1005", "standard_1005")
    )
    held = mne.channels.make_standard_montage(kind).get_positions()["ch_pos"]
    expected = mni_to_talairach(1000 * np.array(list(held.values())))
    np.testing.assert_allclose(scalp_positions(list(held)), expected, atol=0.02)


@pytest.mark.parametrize(("standard_names", "reach"), [(True, 12), (False, 25)])
def test_a_montage_in_the_head_frame(standard_names, reach):
    montage = mne.channels.make_standard_montage("biosemi64")
    expected = electrode_positions(montage.ch_names)
    if not standard_names:
        montage.rename_channels({name: f"E{i}" for i, name in enumerate(montage.ch_names)})
    info = mne.create_info(montage.ch_names, 100, "eeg").set_montage(montage)
    placed = electrode_positions(montage.ch_names, info.get_montage())
    assert np.linalg.norm(placed - expected, axis=1).max() < reach


def test_given_positions_take_precedence():
    placed = electrode_positions(["C3", "Cz", "mine"], {"MINE": (1, 2, 3), "c3": (4, 5, 6)})
    np.testing.assert_array_equal(placed, [(4, 5, 6), electrode_positions(["Cz"])[0], (1, 2, 3)])


@pytest.mark.parametrize(
    ("names", "positions", "message"),
    [
        (["C3", "Fpp1"], None, "did you mean Fp1"),
        (["Fp1-F7", "F7-X1"], None, "F7-X1"),
        (["T3", "T7"], None, "same electrode"),
        (["a", "b"], np.ones((3, 3)), "3 positions for 2"),
        (["a", "b"], np.full((2, 3), 0.05), "metres"),
        (["a"], [(0, np.nan, 0)], "finite"),
    ],
)
def test_position_errors(names, positions, message):
    with pytest.raises(ValueError, match=message):
        electrode_positions(names, positions)


def test_beside_eyes():
    near = ["Fp1", "Fpz", "Fp2", "AF7", "AF8", "F7", "F8", "F9", "F10"]
    names = [*near, "AF3", "AF4", "F5", "F6", "Fz", "FT7", "FT8", "T7", "Cz", "Oz"]
    expected = [name in near for name in names]
    assert beside_eyes(electrode_positions(names)).tolist() == expected
    assert beside_eyes(electrode_positions(names, table="thesis"), names).tolist() == expected


def test_placing_electrodes_does_not_import_mne():
    code = (
        "import sys, brainsnn.space as s; s.electrode_positions(['C3']); exit('mne' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_a_bipolar_pair_lies_between_its_electrodes_in_any_spelling():
    pair, again = (
        electrode_positions([name, "Pz-Oz"])[0] for name in ("FP1-F7", "EEG Fp1-F7 (uV)")
    )
    ends = electrode_positions(["Fp1", "F7"])
    np.testing.assert_array_equal(pair, again)
    assert np.linalg.norm(ends - pair, axis=1).max() < 0.6 * np.linalg.norm(ends[0] - ends[1])
    assert match_channels(["F7-T7"], ["Fp1-F7", "EEG F7-T3"]).tolist() == [1]


@pytest.mark.parametrize("cap", ["biosemi128", "biosemi160", "biosemi256"])
def test_any_part_of_a_numbered_cap_stays_in_place(cap):
    montage = mne.channels.make_standard_montage(cap)
    whole = dict(zip(montage.ch_names, electrode_positions(montage.ch_names, cap), strict=True))
    rng = np.random.default_rng(0)
    for size in (8, 32, len(whole) - 1):
        names = sorted({"C3", *rng.choice(montage.ch_names, size, replace=False).tolist()})
        info = mne.create_info(names, 100, "eeg").set_montage(montage)
        trials = Trials.from_epochs(mne.EpochsArray(np.ones((1, len(names), 4)), info))
        assert not any(canonical_names(names))
        moved = electrode_positions(names, own_positions(trials)) - [whole[n] for n in names]
        assert np.abs(moved).max() < 1


def test_leads_with_numbered_names_leave_a_standard_cap_alone():
    assert canonical_names(["C3", "C4", "E1", "E2", "D1"])[:2] == ["C3", "C4"]
    assert canonical_names(["C3", "Cz", "Pz", "A3", "A4"])[0] == "C3"


def test_an_electrode_or_a_montage_by_name_places_a_channel():
    expected = electrode_positions(["Fz"])
    np.testing.assert_array_equal(electrode_positions(["EEG 1"], {"EEG 1": "Fz"}), expected)
    np.testing.assert_allclose(electrode_positions(["Fz"], "standard_1020"), expected, atol=1)


@pytest.mark.parametrize(
    ("names", "reference", "electrodes", "weights"),
    [
        (["FP1-F7", "F7-T3"], None, ["Fp1", "F7", "T7"], [[1, -1, 0], [0, 1, -1]]),
        (["C3-CPz", "C4-CPz"], None, ["C3", "C4", "CPz"], [[1, 0, -1], [0, 1, -1]]),
        (["C3-A2", "C4-A1"], None, ["C3", "C4", "A2", "A1"], [[1, 0, -1, 0], [0, 1, 0, -1]]),
        (["EEG C3-LE"], None, ["C3", "A1", "A2"], [[1, -0.5, -0.5]]),
        (["C3", "C4"], "FCz", ["C3", "C4", "FCz"], [[1, 0, -1], [0, 1, -1]]),
        (["C3-REF", "C4"], "average", ["C3", "C4"], [[1, 0], [0, 1]]),
    ],
)
def test_channels_derive_from_electrodes(names, reference, electrodes, weights):
    made = Derivation.of(Trials(np.ones((1, len(names), 2)), ch_names=names, reference=reference))
    assert (made.electrodes, made.weights.tolist()) == (electrodes, weights)
    np.testing.assert_array_equal(made.positions, scalp_positions(electrodes))


def test_a_placed_channel_gets_its_electrode_on_the_scalp():
    made = Derivation.of(Trials(np.ones((1, 1, 2)), ch_names=["mine"]), {"mine": "C3"})
    assert np.linalg.norm(made.positions - scalp_positions(["C3"])) < 3
