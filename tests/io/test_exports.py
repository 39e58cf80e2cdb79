import csv
import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest

from brainsnn import SpikeRecord
from brainsnn.files import atomic_write
from brainsnn.io import to_neo, to_nifti, write_table
from brainsnn.space import talairach, talairach_to_mni


def test_text_never_becomes_a_formula(tmp_path):
    texts = ["=1+1", "+A1", "-A1", "@A1", " =A1", "\t=A1"]
    frame = pd.DataFrame({"=head": pd.Categorical([*texts, "-1", "a\r=b"]), "value": -1.5})
    write_table(frame, tmp_path / "a.csv")
    with (tmp_path / "a.csv").open(newline="") as file:
        column, values = zip(*csv.reader(file), strict=True)
    assert list(column) == ["'=head", *(f"'{text}" for text in texts), "-1", "a\r=b"]
    assert values[1] == "-1.5"
    write_table(frame, tmp_path / "a.json")
    assert json.loads((tmp_path / "a.json").read_text())[0] == {"=head": "=1+1", "value": -1.5}


def test_nothing_is_overwritten_unasked_or_half_written(tmp_path):
    path, frame = tmp_path / "a.csv", pd.DataFrame({"n": [1]}, index=pd.Index([7], name="run"))
    path.write_text("old")
    with pytest.raises(FileExistsError, match="overwrite"):
        write_table(frame, path)
    with pytest.raises(ValueError, match="xlsx"):
        write_table(frame, tmp_path / "a.xlsx")
    with pytest.raises(KeyboardInterrupt), atomic_write(path, overwrite=True) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]
    write_table(frame, path, overwrite=True)
    assert path.read_text() == "run,n\n7,1\n"


def test_neo_trains_keep_silent_neurons():
    record = SpikeRecord.from_events([0, 1, 1, 1], [0, 1, 2, 4], [1, 2, 0, 2], (2, 4, 5), dt=0.5)
    trains = to_neo(record, trial=1)
    assert [train.rescale("ms").magnitude.tolist() for train in trains] == [
        [1000],
        [],
        [500, 2000],
        [],
    ]
    assert {float(train.t_stop) for train in trains} == {2.5}


@pytest.mark.parametrize(("frame", "code"), [("talairach", 3), ("mni", 4)])
def test_nifti_holds_each_value_at_its_neuron(frame, code):
    space = talairach(20)
    values = np.arange(len(space)) + 1
    image = to_nifti(space, values, frame)
    points = talairach_to_mni(space.positions) if frame == "mni" else space.positions
    voxels = nib.affines.apply_affine(np.linalg.inv(image.affine), points).round().astype(int)
    np.testing.assert_array_equal(image.get_fdata()[tuple(voxels.T)], values)
    assert image.header["sform_code"] == code
