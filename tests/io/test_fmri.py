import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from brainsnn import NeuCubeClassifier
from brainsnn.io import read_fmri
from brainsnn.space import mni_to_talairach

AFFINE = nib.affines.from_matvec(np.diag([-10.0, 10, 10]), [40, -40, 0])
ONSETS = pd.DataFrame({"onset": np.arange(10) * 12.0, "trial_type": ["tap", "rest"] * 5})
MASK = nib.Nifti1Image(np.ones((8, 8, 6), np.uint8), AFFINE)


@pytest.fixture
def bold():
    """A simulated run, in which taps activate the voxel at MNI (-30, -20, 50) after 4 s."""
    values = np.random.default_rng(0).normal(100, 1, (8, 8, 6, 60))
    values[7, 2, 5, 2::12] += 10
    image = nib.Nifti1Image(values.astype(np.float32), AFFINE)
    image.set_sform(AFFINE, "mni")
    image.header.set_zooms((10, 10, 10, 2000))
    image.header.set_xyzt_units("mm", "msec")
    return image


def strongest(trials):
    effect = trials.X[trials.y == "tap"].mean(axis=0) - trials.X[trials.y == "rest"].mean(axis=0)
    return np.unravel_index(effect.argmax(), effect.shape)


def test_voxels_lie_at_their_own_positions(bold, tmp_path):
    bold.to_filename(tmp_path / "sub-1_bold.nii.gz")
    ONSETS.to_csv(tmp_path / "sub-1_events.tsv", sep="\t", index=False)
    trials = read_fmri(tmp_path / "sub-1_bold.nii.gz", mask=MASK, tmax=10)
    channel, volume = strongest(trials)
    assert (trials.shape, trials.sfreq, volume) == ((10, 384, 5), 0.5, 2)
    np.testing.assert_allclose(trials.positions[channel], mni_to_talairach([-30, -20, 50]))
    assert read_fmri(bold, ONSETS, mask=MASK, tmax=10, spacing=30).shape[1] < 50


def test_a_planted_activation_is_decoded_and_placed():
    values = np.random.default_rng(0).normal(100, 1, (8, 8, 6, 360))
    values[6:, 1:3, 4:, 2::12] += 3
    image = nib.Nifti1Image(values.astype(np.float32), AFFINE)
    image.set_sform(AFFINE, "mni")
    events = pd.DataFrame({"onset": np.arange(60) * 12.0, "trial_type": ["tap", "rest"] * 30})
    trials = read_fmri(image, events, mask=MASK, tmax=10, tr=2)
    model = NeuCubeClassifier(random_state=0).fit(trials[:40])
    lead = model.rules(2)[1].conditions[0]
    assert model.score(trials[40:]) >= 0.9 and lead.start <= 4 < lead.end
    assert np.linalg.norm(lead.centre - mni_to_talairach([-25, -25, 45])) <= 20


def test_regions_of_an_atlas_on_another_grid(bold):
    labels = np.ones((16, 16, 12), np.int16)
    labels[:2, 4:6, 10:] = 5
    atlas = nib.Nifti1Image(labels, nib.affines.from_matvec(5 * np.eye(3), [-30, -40, 0]))
    trials = read_fmri([bold, bold], ONSETS, atlas=atlas, names={1: "rest", 5: "hand"}, tmax=10)
    assert trials.ch_names[strongest(trials)[0]] == "hand"
    np.testing.assert_array_equal(trials.X[0, 1], bold.get_fdata()[7, 2, 5, :5])
    assert trials.runs.tolist() == [0] * 10 + [1] * 10


def test_errors(bold):
    with pytest.raises(ValueError, match="Give a mask"):
        read_fmri(bold, ONSETS, tmax=10)
    with pytest.raises(ValueError, match="4-D"):
        read_fmri(MASK, ONSETS, mask=MASK, tmax=10)
    bold.header.set_xyzt_units("mm", "unknown")
    with pytest.raises(ValueError, match="tr="):
        read_fmri(bold, ONSETS, mask=MASK, tmax=10)


def test_a_bids_folder_gives_people_sessions_and_the_repetition_time(bold, tmp_path):
    bold.header.set_zooms((10, 10, 10, 1000))
    for name in ("sub-1_ses-a_task-tap", "sub-2_ses-b_task-tap", "sub-2_ses-b_task-rest"):
        folder = tmp_path.joinpath(*name.split("_")[:2], "func")
        folder.mkdir(parents=True, exist_ok=True)
        bold.to_filename(folder / f"{name}_bold.nii.gz")
        (folder / f"{name}_bold.json").write_text('{"EchoTime": 0.03}')
    (tmp_path / "task-tap_bold.json").write_text('{"RepetitionTime": 2}')
    ONSETS.to_csv(tmp_path / "task-tap_events.tsv", sep="\t", index=False)
    trials = read_fmri(tmp_path, mask=MASK, tmax=10, task="tap")
    assert (trials.sfreq, strongest(trials)[1]) == (0.5, 2)
    assert (trials.subjects[::10].tolist(), trials.sessions[-1]) == (["sub-1", "sub-2"], "b")
    with pytest.raises(ValueError, match="different tasks"):
        read_fmri(tmp_path, mask=MASK, tmax=10)


@pytest.mark.parametrize(("unit", "scale"), [("meter", 1e-3), ("micron", 1e3)])
def test_spatial_units(bold, unit, scale):
    def converted(image):
        other = nib.Nifti1Image(image.get_fdata(), np.diag([scale] * 3 + [1]) @ AFFINE)
        other.header.set_xyzt_units(unit)
        return other

    expected = read_fmri(bold, ONSETS, mask=MASK, tmax=10).positions
    for image, mask in ((converted(bold), MASK), (bold, converted(MASK))):
        trials = read_fmri(image, ONSETS, mask=mask, tmax=10, tr=2, frame="mni")
        np.testing.assert_allclose(trials.positions, expected, atol=1e-3)
