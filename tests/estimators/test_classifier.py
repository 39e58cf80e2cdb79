import copy
import pickle
import subprocess
import sys

import brian2
import mne
import numpy as np
import pytest
from joblib import parallel_config
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import brainsnn
from brainsnn import NeuCubeClassifier, NeuCubeTransformer
from brainsnn.cube import BandCube, Cube, Neuron, NoCube, Plasticity
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.encoding import BandEncoder, StepForward
from brainsnn.readout import DeSNN, SpikeCountLDA
from brainsnn.space import box


def make(trials, **params):
    return NeuCubeClassifier(trials.ch_names, trials.sfreq, random_state=0).set_params(**params)


def held_out(model, X, y):
    return model.fit(X[:60], y[:60]).score(X[60:], y[60:])


@pytest.fixture(scope="module")
def fitted(planted):
    return make(planted).fit(planted.X[:60], planted.y[:60])


def as_epochs(trials):
    info = mne.create_info(trials.ch_names, trials.sfreq, "eeg")
    return mne.EpochsArray(trials.X, info, verbose="error")


def test_it_finds_a_planted_wave_on_the_compiled_path_with_a_plastic_cube(fitted, planted):
    assert fitted.score(planted[60:]) > 0.9 and fitted.cube_.compiled
    synapses = fitted.cube_.blueprint_.recurrent
    assert np.mean(synapses.w != synapses.initial) > 0.9
    assert 5 < fitted.simulate(planted[60:]).counts().mean() < 25


@pytest.mark.parametrize(
    ("channels", "sfreq", "duration", "frequencies"),
    [(4, 1024, 0.5, (0, 0)), (4, 256, 3, (15, 20)), (12, 128, 5, (10, 22))],
)
def test_one_default_serves_waves_and_rhythms(planted, channels, sfreq, duration, frequencies):
    sources = {
        label: Source("C3", duration / 2, duration / 4, frequency, amplitude=1 - 2 * label)
        for label, frequency in enumerate(frequencies)
    }
    trials = simulate_eeg(
        90, planted.ch_names[4:8] if channels == 4 else planted.ch_names, sfreq, duration, sources
    )
    assert held_out(make(trials), trials.X, trials.y) > 0.85


def test_shuffled_labels_give_chance(planted):
    rng = np.random.default_rng(0)
    scores = [held_out(make(planted), planted.X, rng.permutation(planted.y)) for _ in range(6)]
    assert np.mean(scores) == pytest.approx(0.5, abs=0.1)


def test_a_trial_never_depends_on_its_company(fitted, planted):
    X = planted.X[60:].copy()
    together = fitted.predict_proba(X)
    alone = np.vstack([fitted.predict_proba(trial[None]) for trial in X[:4]])
    X[4:] *= 50
    np.testing.assert_allclose(alone, together[:4], atol=1e-9)
    np.testing.assert_allclose(fitted.predict_proba(X)[:4], together[:4], atol=1e-9)


def test_threads_change_nothing(fitted, planted):
    single = make(planted, n_jobs=1).fit(planted.X[:60], planted.y[:60])
    np.testing.assert_array_equal(single.predict_proba(planted), fitted.predict_proba(planted))


@pytest.mark.parametrize("maker", [NeuCubeClassifier, NeuCubeClassifier.classic])
def test_units_do_not_matter(planted, maker):
    def fit(unit):
        return maker(planted.ch_names, 128, random_state=0).fit(
            planted.X[:30] * unit, planted.y[:30]
        )

    volts, X = fit(1), planted.X[60:]
    np.testing.assert_allclose(fit(1e6).predict_proba(X * 1e6), volts.predict_proba(X), atol=0.02)
    assert volts.score(X * 1e6, planted.y[60:]) >= volts.score(X, planted.y[60:]) - 0.1


def flatten(X):
    X[:, 0] = 0.003


def duplicate(X):
    X[:, 1] = X[:, 2]


def rereference(X):
    X -= X.mean(axis=1, keepdims=True)


def offset(X):
    X += np.random.default_rng(0).normal(0, 1, (*X.shape[:2], 1))


def artefacts(X):
    X[[3, 20, 41], :5, 40:60] += 0.1
    X[[7, 70]] *= 300


def noisy_channel(X):
    X[:, 3] = np.random.default_rng(0).normal(0, 0.1, X[:, 3].shape)


@pytest.mark.parametrize(
    "spoil", [flatten, duplicate, rereference, offset, artefacts, noisy_channel]
)
def test_usual_faults_of_recordings_do_not_spoil_it(planted, spoil):
    X = planted.X.copy()
    spoil(X)
    assert held_out(make(planted), X, planted.y) >= 0.9


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda X, y: (np.where(X > 3e-5, np.nan, X), y), "NaN"),
        (lambda X, y: (X, np.full(len(y), "left")), "one class"),
        (lambda X, y: (X[..., :16], y), "too short for the band"),
        (lambda X, y: (X * 0, y), "flat"),
        (lambda X, y: (X[0], y), "n_trials, n_channels, n_times"),
        (lambda X, y: (X.swapaxes(1, 2), y), "128 channels"),
        (lambda X, y: (X, y[1:]), "89 values"),
        (lambda X, y: (X, np.linspace(0, 1, len(y))), "NeuCubeRegressor"),
        (lambda X, y: (X, np.array([None, *y[1:]])), "missing"),
    ],
)
def test_bad_input_names_its_cause_and_spares_the_model(fitted, planted, change, message):
    model = copy.copy(fitted)
    with pytest.raises(ValueError, match=message):
        model.fit(*change(planted.X, planted.y))
    np.testing.assert_array_equal(
        model.predict_proba(planted[:3]), fitted.predict_proba(planted[:3])
    )


def test_an_unknown_channel_or_a_missing_rate_is_refused(planted):
    with pytest.raises(ValueError, match="Zz9"):
        NeuCubeClassifier(["Zz9", *planted.ch_names[1:]], 128).fit(planted.X, planted.y)
    with pytest.raises(ValueError, match="sfreq"):
        NeuCubeClassifier(planted.ch_names).fit(planted.X, planted.y)


def test_epochs_are_matched_by_name_and_checked(fitted, planted):
    epochs = as_epochs(planted).reorder_channels(planted.ch_names[::-1])
    epochs.rename_channels(lambda name: f"EEG {name.upper()}-REF")
    np.testing.assert_array_equal(fitted.predict_proba(epochs), fitted.predict_proba(planted.X))
    for wrong, message in [
        (epochs.copy().shift_time(-0.2), "start at"),
        (epochs.copy().crop(tmax=0.5), "65 samples"),
    ]:
        with pytest.raises(ValueError, match=message):
            fitted.predict(wrong)


def test_the_classic_model_needs_its_own_channels_and_rate(planted):
    model, epochs = NeuCubeClassifier.classic().fit(planted[:6]), as_epochs(planted[:2])
    with pytest.raises(ValueError, match="256 Hz"):
        model.predict(epochs.copy().resample(256))
    with pytest.raises(ValueError, match="Missing channels: C3"):
        model.predict(epochs.drop_channels("C3"))


def test_other_filters_and_other_labels_are_refused(planted):
    model = NeuCubeClassifier().fit(brainsnn.read_trials(planted[:20]))
    with pytest.raises(ValueError, match="same filters"):
        model.predict(brainsnn.read_trials(planted[:20], l_freq=8))
    for labels in (["T1", "T2"], [1, 2]):
        with pytest.raises(ValueError, match="left, right"):
            model.score(planted[:2], labels)


def test_duration_cuts_before_anything_is_filtered(planted):
    model = make(planted, duration=0.6).fit(planted[:60])
    X = planted.X[60:].copy()
    X[..., 77:] = 1
    np.testing.assert_array_equal(
        model.predict_proba(X), model.predict_proba(planted.X[60:, :, :77])
    )


def test_searches_and_pipelines_on_epochs(planted):
    epochs, y = as_epochs(planted[:40]), planted.y[:40]
    grid = {"cube__weight": [0.02, 0.05], "encoder__filter_bank__n_rhythms": [2]}
    assert set(grid) <= set(NeuCubeClassifier().get_params())
    search = GridSearchCV(NeuCubeClassifier(random_state=0), grid, cv=2, error_score="raise")
    assert search.fit(epochs, y).best_score_ > 0.8
    assert len(search.best_estimator_.bands_) == 3
    cube = NeuCubeTransformer(n_bins=4, random_state=0).set_params(
        encoder__filter_bank__n_rhythms=0
    )
    pipeline = make_pipeline(cube, StandardScaler(), LogisticRegression())
    assert cross_val_score(pipeline, epochs, y, cv=2).mean() > 0.7


def test_as_moabb_calls_it_with_bare_microvolts(planted):
    pipeline = make_pipeline(NeuCubeClassifier(sfreq=128, random_state=0))
    y = (planted.y == "left").astype(int)
    assert cross_val_score(pipeline, planted.X * 1e6, y, cv=2, scoring="roc_auc").mean() > 0.9


def test_it_works_while_the_caller_is_on_a_standalone_device(fitted, planted):
    brian2.set_device("cpp_standalone", build_on_run=False)
    try:
        model = make(planted).fit(planted.X[:60], planted.y[:60])
        assert brian2.get_device() is brian2.all_devices["cpp_standalone"]
    finally:
        brian2.set_device("runtime")
    np.testing.assert_array_equal(model.predict_proba(planted), fitted.predict_proba(planted))


def test_folds_may_run_in_threads(planted):
    serial = cross_val_score(make(planted), planted.X[:40], planted.y[:40], cv=4)
    with parallel_config(backend="threading", n_jobs=4):
        threaded = cross_val_score(make(planted), planted.X[:40], planted.y[:40], cv=4)
    np.testing.assert_array_equal(threaded, serial)


def test_a_thread_may_be_the_first_to_import_brian2():
    script = """
from concurrent.futures import ThreadPoolExecutor
import brainsnn
def work():
    return brainsnn.NeuCubeClassifier().fit(brainsnn.datasets.simulate_eeg(6, ["C3", "C4"]))
ThreadPoolExecutor().submit(work).result()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_copies_and_pickles_predict_alike(fitted, planted):
    for twin in (copy.deepcopy(fitted), pickle.loads(pickle.dumps(fitted))):
        np.testing.assert_array_equal(twin.predict_proba(planted), fitted.predict_proba(planted))


@pytest.mark.parametrize(
    "parts",
    [
        (BandEncoder(), NoCube(), SpikeCountLDA()),
        (BandEncoder(), BandCube(), DeSNN()),
        (StepForward(), Cube(), SpikeCountLDA()),
        (StepForward(), BandCube(), SpikeCountLDA()),
        (StepForward(), NoCube(), DeSNN()),
    ],
)
def test_parts_combine(planted, parts):
    model = make(planted, **dict(zip(("encoder", "cube", "readout"), parts, strict=True)))
    probabilities = model.fit(planted[:20]).predict_proba(planted[20:30])
    np.testing.assert_allclose(probabilities.sum(axis=1), np.ones(10))
    assert set(model.rules(3).predict(planted[:20])) == {"left", "right"}


def test_variables_without_places_go_in_a_box_and_rules_name_them():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 5, 40)) * [[1], [1e3], [1], [1e-3], [1]], np.arange(60) % 2
    X[y == 1, 3, 20:30] += 2e-3
    names = ["wind", "price", "rain", "ozone", "heat"]
    model = NeuCubeClassifier(names, 1.0, positions=False, random_state=0).fit(X[:40], y[:40])
    assert model.cube_.neurons_.frame == "none" and model.score(X[40:], y[40:]) > 0.9
    assert model.rules()[1].conditions[0].area == "ozone"


def test_sensors_with_their_own_coordinates(planted):
    places = np.column_stack([np.linspace(-110, 110, 12), np.zeros(12), np.zeros(12)])
    names = [f"sensor {i}" for i in range(12)]
    model = make(planted, ch_names=names, positions=places, cube__space=box((23, 3, 3)))
    assert held_out(model, planted.X, planted.y) > 0.85


def test_a_users_own_models_fit_validate_save_and_compile(planted, tmp_path):
    neuron = Neuron("dv/dt = -v / (3 * dt) : 1", "v > bar", "v = 0", constants={"bar": 0.8})
    rule = Plasticity(on_post="w *= fade", acts_on=["recurrent"], constants={"fade": 0.999})
    model = make(planted, cube__neuron=neuron, cube__plasticity=rule)
    assert cross_val_score(model, planted.X, planted.y, cv=2).mean() > 0.85
    model.fit(planted).save(tmp_path / "own.brainsnn")
    loaded = brainsnn.load(tmp_path / "own.brainsnn")
    assert loaded.cube_.compiled and loaded.cube.neuron == neuron
    synapses = loaded.cube_.blueprint_.recurrent
    assert np.abs(synapses.w).sum() < np.abs(synapses.initial).sum()
    np.testing.assert_array_equal(loaded.predict_proba(planted), model.predict_proba(planted))


def test_classic_reaches_80_percent_on_the_wrist_folder(data):
    trials = brainsnn.read_trials(data / "neucube/wrist_movement_eeg", sfreq=128)
    scores = [
        cross_val_score(
            NeuCubeClassifier.classic(trials.ch_names, 128, random_state=seed),
            trials.X,
            trials.y,
            cv=StratifiedKFold(5, shuffle=True, random_state=seed),
        )
        for seed in range(5)
    ]
    assert np.mean(scores) >= 0.8


def test_the_default_decodes_real_eeg(data):
    trials = brainsnn.read_trials(data / "eegmmidb/epochs/S001.npz")
    train, test = np.isin(trials.runs, (3, 7)), trials.runs == 11
    assert NeuCubeClassifier(random_state=0).fit(trials[train]).score(trials[test]) >= 0.8
