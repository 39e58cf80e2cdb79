import pickle

import nibabel as nib
import numpy as np
import pytest

from brainsnn.space import (
    box,
    from_coordinates,
    mni_to_talairach,
    read_atlas,
    talairach,
    talairach_to_mni,
)


@pytest.mark.parametrize(("spacing", "size"), [(10, 1937), (5, 15476)])
def test_size_of_the_bundled_atlas(spacing, size):
    space = talairach(spacing)
    assert len(space) == size
    assert not (space.positions % spacing).any()


def test_known_places():
    space = from_coordinates([(-38, -22, 54), (0, -85, 5), (-20, 15, 5), (40, 30, 30)])
    assert list(space.areas("gyrus")[[0, 1, 3]]) == [
        "left precentral gyrus",
        "midline lingual gyrus",
        "right middle frontal gyrus",
    ]
    assert list(space.labels["cell_type"][[0, 2]]) == ["Brodmann area 4", "putamen"]
    assert space.labels["hemisphere"][1] == "left cerebrum"
    assert space.labels["tissue"][0] == "gray matter"


def test_left_is_not_right_and_front_is_not_back():
    space = talairach()
    x, y, _ = space.positions.T
    assert (x[space.labels["hemisphere"] == "left cerebrum"] <= 0).all()
    assert (x[space.labels["hemisphere"] == "right cerebrum"] >= 0).all()
    assert y[space.labels["lobe"] == "frontal lobe"].mean() > 10
    assert y[space.labels["lobe"] == "occipital lobe"].mean() < -70
    assert (space.side[x < 0] == "left").all()


def test_the_daemon_file_agrees_with_the_bundled_atlas(data):
    daemon = read_atlas(data / "atlas/talairach.nii.gz")
    assert len(daemon) == 1525
    assert np.count_nonzero(daemon.positions[:, 1] >= -80) == 1471
    grey = daemon.take(daemon.labels["tissue"] == "gray matter")
    assert np.mean(from_coordinates(grey.positions).areas() == grey.areas()) > 0.95
    fine = read_atlas(data / "atlas/talairach.nii.gz", 2)
    for level, names in talairach(5).labels.items():  # so every abbreviation is spelled out
        assert set(names) <= {"", *fine.labels[level]}


def halves(code):
    values = np.ones((21, 21, 21), np.int16)
    values[11:] = 2  # the affine flips x, so this half is on the left
    image = nib.Nifti1Image(values, nib.affines.from_matvec(np.diag([-4, 4, 4]), [40, -40, -40]))
    image.set_sform(image.affine, code)
    return image


@pytest.mark.parametrize("frame", ["talairach", "mni"])
def test_any_label_image(tmp_path, frame):
    halves(frame).to_filename(tmp_path / "atlas.nii.gz")
    space = read_atlas(tmp_path / "atlas.nii.gz", names={1: "east", 2: "west"})
    assert set(space.areas()[space.positions[:, 0] < 0]) == {"left west"}
    assert space.positions[:, 0].max() == (40 if frame == "talairach" else 30)


def test_bad_label_images(tmp_path):
    with pytest.raises(ValueError, match="frame='mni'"):
        read_atlas(halves("aligned"))
    with pytest.raises(ValueError, match="value 2, which names lacks"):
        read_atlas(halves("mni"), names=["east", "west"])
    with pytest.raises(ValueError, match="fractions"):
        read_atlas(nib.Nifti1Image(np.full((4, 4, 4), 0.5), np.eye(4)), frame="mni")
    path = tmp_path / "cut.nii"
    path.write_bytes(halves("mni").to_bytes()[:2000])
    with pytest.raises(ValueError, match="not a complete NIfTI"):
        read_atlas(path)


@pytest.mark.parametrize("spacing", [0, -1, np.nan, 0.01, 1e-200])
def test_bad_spacing(spacing):
    with pytest.raises(ValueError, match="spacing"):
        talairach(spacing)


def test_mni_conversion():
    c3 = [-65.4, -11.6, 64.4]
    np.testing.assert_allclose(mni_to_talairach(c3), [-62.7, -16.6, 59.8], atol=0.1)
    np.testing.assert_allclose(talairach_to_mni(mni_to_talairach(c3)), c3)


def test_coordinates_lose_their_repeats(data):
    path = data / "neucube/wrist_movement_eeg/brain_coordinates.csv"
    space = from_coordinates(np.loadtxt(path, delimiter=","))
    assert (len(space), space.spacing) == (1471, 10)
    assert np.mean(space.labels["lobe"] != "") > 0.95


def test_coordinates_that_are_no_brain():
    for points in (talairach().positions / 1000, talairach().positions + 500):
        with pytest.raises(ValueError, match="frame='none'"):
            from_coordinates(points)
        assert set(from_coordinates(points, frame="none").areas()) == {""}


def test_depth_in_a_box():
    space = box((5, 5, 5))
    assert list(np.bincount((space.depth / 10).astype(int))) == [98, 26, 1]
    assert space.take(space.depth > 15).depth.tolist() == [20]
    assert not box((4, 4, 1)).depth.any()


def test_a_cached_space_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        talairach().positions[0] = 0
    assert pickle.loads(pickle.dumps(talairach())) == talairach() != talairach(20)
