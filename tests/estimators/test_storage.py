import io
import json
import subprocess
import sys
import warnings
import zipfile
from pathlib import Path

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import brainsnn
from brainsnn import NeuCubeClassifier, NeuCubeRegressor, NeuCubeTransformer
from brainsnn.encoding import TBR
from brainsnn.estimators import archive
from brainsnn.state import tagged

RELEASED = Path(__file__).parent / "released"
CONTINUE = """
def carry_on(model, X, y):
    first = model.predict_proba(X[60:], subjects=0)
    model.adapt(X[30:45], "guest").partial_fit(X[45:60], y[45:60], subjects="guest")
    return np.concatenate([first, model.predict_proba(X[60:]), model.rules(3).strengths(X[60:])])
"""


@pytest.fixture(scope="module")
def saved(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.brainsnn"
    NeuCubeClassifier(random_state=0).fit(planted[:20]).save(path)
    return path


def rewritten(path, folder, edit=lambda text: text, members=None):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(folder / "edited", "w") as new:
        contents = {name: old.read(name) for name in old.namelist()} | (members or {})
        contents["model.json"] = edit(contents["model.json"].decode())
        for name, content in contents.items():
            new.writestr(name, content)
    return folder / "edited"


@pytest.mark.parametrize("maker", [NeuCubeClassifier, NeuCubeClassifier.classic])
def test_a_new_process_continues_exactly(planted, tmp_path, maker):
    model = maker(random_state=0).fit(planted[:30], subjects=np.arange(30) // 15)
    model.save(tmp_path / "model")
    np.savez(tmp_path / "data", X=planted.X, y=planted.y)
    script = f"import brainsnn, numpy as np\n{CONTINUE}\n"
    script += "np.save('out', carry_on(brainsnn.load('model'), **np.load('data.npz')))"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    scope = {"np": np}
    exec(CONTINUE, scope)
    expected = scope["carry_on"](model, planted.X, planted.y)
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), expected)


def test_other_estimators_and_parameters_survive(planted, tmp_path):
    montage = mne.channels.make_standard_montage("biosemi64")
    regressor = NeuCubeRegressor(
        np.array(planted.ch_names, object), positions=montage, random_state=np.random.RandomState(0)
    )
    for model, method in ((regressor, "predict"), (NeuCubeTransformer(), "transform")):
        model.fit(planted[:10], np.arange(10.0)).save(tmp_path / "model")
        results = [
            getattr(m, method)(planted[:3]) for m in (model, brainsnn.load(tmp_path / "model"))
        ]
        np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("name", ["default", "classic", "regressor"])
def test_models_of_format_1_open_whole(name):
    """Never remake these files: a later release must migrate them."""
    model, kept = brainsnn.load(RELEASED / f"1-{name}.brainsnn"), np.load(RELEASED / "1.npz")
    predict = getattr(model, "predict_proba", model.predict)
    np.testing.assert_allclose(predict(kept["X"]), kept[name], atol=0.02)
    with warnings.catch_warnings(action="ignore"):  # so few trials are left unused
        assert model.adapt(kept["X"]).predict(kept["X"]).shape == (4,)
    if name != "regressor":
        model.partial_fit(kept["X"], ["new"] * 4)
        assert model.rules(2).outcomes.tolist() == ["left", "new", "right"]


@pytest.mark.parametrize(
    "name", ["people", "thesis", "no-cube", "box", "values", "classic-values", "transformer"]
)
@pytest.mark.parametrize("saved_again", [False, True])
def test_models_of_format_1_go_on_as_they_would_have(name, saved_again, tmp_path):
    """These were trained on noisy simulated EEG, so that no probability is near 0 or 1."""
    model, kept = brainsnn.load(RELEASED / f"1-{name}.brainsnn"), np.load(RELEASED / "1-noisy.npz")
    if saved_again:
        model.save(tmp_path / "model")
        model = brainsnn.load(tmp_path / "model")
    X, new, labels = kept["X"], kept["new_X"], kept["new_y"]
    call = next(
        getattr(model, m) for m in ("predict_proba", "predict", "transform") if m in dir(model)
    )

    def check(step, found):
        np.testing.assert_allclose(found, kept[f"{name} {step}"], atol=0.01, err_msg=step)

    check("known", call(X, 0))
    check("pooled", call(X))
    if name == "transformer":
        return
    assert model.learned(kept["old_X"]).all() and not model.learned(X).any()
    model.adapt(new[:16], "new")
    check("adapted", call(new[16:]))
    if "values" not in name:
        check("rules", model.rules(3).strengths(new[16:]))
        model.partial_fit(new[:16], labels[:16], subjects="new")
        if name == "thesis":
            check("continued", call(new[16:], "new"))
        else:  # the sums are the same, but their blocks are now weighed on other folds
            effects = np.load(RELEASED / "1-effects.npz")[name]
            np.testing.assert_allclose(model.readout_.effects_[:, ::7], effects, atol=1e-3)
            assert 0.5 < call(new[16:], "new").max(axis=1).mean() < 0.99


@pytest.mark.parametrize("name", ["people", "history", "classic", "values"])
def test_models_of_format_2_open_whole(name):
    """Never remake these either. They were trained on noisy simulated EEG."""
    model, kept = brainsnn.load(RELEASED / f"2-{name}.brainsnn"), np.load(RELEASED / "2.npz")
    call, X = getattr(model, "predict_proba", model.predict), kept["X"]
    np.testing.assert_allclose(call(X, 0), kept[f"{name} known"], atol=0.01)
    np.testing.assert_allclose(call(X), kept[f"{name} pooled"], atol=0.01)
    assert model.learned(kept["old_X"]).all() and not model.learned(X).any()
    assert (model.cube_.history_ is not None) == (name == "history")
    assert np.isfinite(model.adapt(X, "new").predict(X).astype(float)).all()
    if name != "values":
        model.partial_fit(X, np.arange(len(X)) % 3, subjects="new")
        assert model.rules(2).outcomes.tolist() == [0, 1, 2]


def test_a_file_names_no_class(saved):
    with zipfile.ZipFile(saved) as file:
        text = file.read("model.json").decode()
    assert not [kind.__name__ for kind in tagged().values() if f'"{kind.__name__}"' in text]


@given(st.floats(0, 0.999), st.booleans())
def test_damage_is_refused_or_harmless(saved, planted, where, cut):
    content = bytearray(saved.read_bytes())
    place = int(where * len(content))
    content[place] ^= 0x10
    path = saved.with_name("damaged")
    path.write_bytes(content[:place] if cut else content)
    try:
        model = brainsnn.load(path)
    except ValueError as error:
        assert "damaged" in str(error) or "too large" in str(error)
    else:  # a ZIP file has fields that nothing reads
        assert not cut
        assert np.array_equal(*(m.features(planted[:1]) for m in (model, brainsnn.load(saved))))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 2', '"version": 3', "Upgrade brainsnn"),
        ("v -= v_threshold", "v = __import__('os').getpid()", "not plain arithmetic"),
        ('["v_threshold", {"type": "array"', '["v : exec(v)", {"type": "array"', "Only constants"),
        ('"type": "part"', '"type": "eval"', "unknown type"),
        ('"tag": "window"', '"tag": "eval"', "tag 'eval', which is unknown"),
        ('"n_steps"', '"__class__"', "differs in __class__, n_steps"),
    ],
)
def test_newer_and_doctored_files_are_refused(saved, tmp_path, old, new, message):
    with pytest.raises(ValueError, match=message):
        brainsnn.load(rewritten(saved, tmp_path, lambda text: text.replace(old, new)))


def test_pickles_and_oversized_files_are_refused(saved, tmp_path, monkeypatch):
    pickled = io.BytesIO()
    np.save(pickled, np.array([{}]))
    with pytest.raises(ValueError, match="allow_pickle"):
        brainsnn.load(rewritten(saved, tmp_path, members={"arrays/0.npy": pickled.getvalue()}))
    monkeypatch.setattr(archive, "MAX_BYTES", 1000)
    with pytest.raises(ValueError, match="too large"):
        brainsnn.load(saved)


def test_a_failed_save_spares_the_earlier_file(planted, saved, tmp_path):
    class Mine(TBR):
        pass

    path = tmp_path / "model"
    path.write_bytes(saved.read_bytes())
    with pytest.raises(TypeError, match="Mine"):
        NeuCubeClassifier.classic(encoder=Mine()).fit(planted[:10]).save(path)
    assert path.read_bytes() == saved.read_bytes() and list(tmp_path.iterdir()) == [path]


def test_the_file_is_json_and_arrays(saved):
    with zipfile.ZipFile(saved) as file:
        document = json.loads(file.read("model.json"))
        assert len(file.namelist()) == document["n_arrays"] + 1
    assert (document["format"], document["version"]) == ("brainsnn model", 2)
