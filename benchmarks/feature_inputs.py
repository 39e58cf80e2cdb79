"""The simulated inputs of `features.py`, each made when it is first needed."""

from copy import copy
from dataclasses import replace
from functools import cached_property

import mne
import nibabel
import numpy as np
import pandas as pd

from brainsnn import NeuCubeClassifier, NeuCubeRegressor, analysis, evaluation
from brainsnn.datasets import Source, simulate_eeg
from brainsnn.space import talairach

SEED = 40961
CHANNELS = mne.channels.make_standard_montage("biosemi16").ch_names
CHANNELS += ["F7", "F8", "FC1", "FC2", "CPz"]
SFREQ, DURATION = 144, 1.25
N_TRIALS, SPACING = 36, 11  # of the small input
SOURCES = {
    "a": Source("C3", 0.4),
    "b": Source("Pz", 0.7, 0.15, frequency=17),
    "c": Source("F4", 0.9, amplitude=-1),
}


def default(**params):
    return NeuCubeClassifier(random_state=SEED, n_jobs=1, **params)


def classic(**params):
    return NeuCubeClassifier.classic(random_state=SEED, n_jobs=1, **params)


def regressor():
    return NeuCubeRegressor(random_state=SEED, n_jobs=1)


class Inputs:
    """Trials, files, models and results, for ``scale`` times the small number of trials."""

    def __init__(self, scale, folder):
        self.scale, self.folder = scale, folder / f"times{scale}"
        self.folder.mkdir()
        self.trials, self.new = (
            simulate_eeg(scale * N_TRIALS, CHANNELS, SFREQ, DURATION, SOURCES, random_state=seed)
            for seed in (SEED, SEED + 1)
        )
        self.X = self.trials.X
        self.numbers = self.X[:, 0].mean(axis=1) / self.X.std()
        self.people = replace(self.trials, subjects=self.trials.runs, runs=None)

    @cached_property
    def model(self):
        return default().fit(self.trials)

    @cached_property
    def later(self):
        return copy(self.model).partial_fit(self.new)

    @cached_property
    def classic(self):
        return classic().fit(self.trials)

    @cached_property
    def regressor(self):
        return regressor().fit(self.trials, self.numbers)

    @cached_property
    def spikes(self):
        return self.model.encode(self.trials)

    @cached_property
    def classic_spikes(self):
        return self.classic.encode(self.trials)

    @cached_property
    def rules(self):
        return self.model.rules()

    @cached_property
    def maps(self):
        return self.model.maps(self.new)

    @cached_property
    def evaluation(self):
        return evaluation.evaluate(default(), self.trials, controls=["slow waves"], progress=False)

    @cached_property
    def regression(self):
        return evaluation.evaluate(
            regressor(), self.trials, self.numbers, controls=False, progress=False
        )

    def transfer(self, model, scheme, search=False):
        return evaluation.transfer_study(
            model, self.trials, schemes=[scheme], control=False, repeats=1, search=search,
            progress=False,
        )  # fmt: skip

    @cached_property
    def study(self):
        return self.transfer(default(), "TrSNN")

    def learning_curve(self):
        return evaluation.learning_curve(default(), self.people, sizes=[0, 3], progress=False)

    def early_prediction(self):
        return evaluation.early_prediction(
            default(), self.trials, durations=[0.6, DURATION], progress=False
        )

    @cached_property
    def curves(self):
        return self.learning_curve(), self.early_prediction()

    @cached_property
    def space(self):
        """The atlas with ``scale`` times the points."""
        return talairach(SPACING / np.cbrt(self.scale))

    @cached_property
    def few(self):
        return self.trials[:12]

    @cached_property
    def fine(self):
        """A classic model whose cube grows with the scale, while its trials don't."""
        return classic(cube__space=self.space).fit(self.few)

    @cached_property
    def graph(self):
        return analysis.weight_graph(self.fine)

    @cached_property
    def traffic(self):
        return analysis.traffic_graph(self.fine, self.few)

    @cached_property
    def activation(self):
        return analysis.activation(self.fine, self.few)

    @cached_property
    def network(self):
        return analysis.interaction_network(self.graph)

    @cached_property
    def routes(self):
        return analysis.gradient_routes(self.graph)

    def _npz(self, name, trials):
        path = self.folder / name
        np.savez(path, X=trials.X, y=trials.y, ch_names=CHANNELS, sfreq=SFREQ, runs=trials.runs)
        return path

    @cached_property
    def npz(self):
        return self._npz("trials.npz", self.trials)

    @cached_property
    def new_npz(self):
        return self._npz("new.npz", self.new)

    @cached_property
    def fif(self):
        raw = mne.io.RawArray(np.hstack(self.X), mne.create_info(CHANNELS, SFREQ, "eeg"))
        raw.set_annotations(mne.Annotations(DURATION * np.arange(len(self.X)), 0, self.trials.y))
        raw.save(path := self.folder / "eeg_raw.fif")
        return path

    @cached_property
    def csv(self):
        table = pd.DataFrame(1e6 * np.hstack(self.X).T, columns=CHANNELS).assign(marker=0)
        codes = np.unique(self.trials.y, return_inverse=True)[1] + 1
        table.loc[:: self.X.shape[2], "marker"] = codes
        table.round(3).to_csv(path := self.folder / "eeg.csv", index=False)
        return path

    @cached_property
    def neucube(self):
        (path := self.folder / "neucube").mkdir()
        for number, trial in enumerate(self.X, start=1):
            np.savetxt(path / f"sam{number}_eeg.csv", 1e6 * trial.T, "%.3f", ",")
        return path

    @cached_property
    def nifti(self):
        """Four volumes of noise for each trial."""
        shape = (20, 24, 20, 4 * len(self.X))
        volumes = np.random.default_rng(SEED).normal(100, 1, shape).astype(np.float32)
        affine = nibabel.affines.from_matvec(7 * np.eye(3), [-70, -100, -55])
        nibabel.Nifti1Image(volumes, affine).to_filename(path := self.folder / "bold.nii")
        return path

    @cached_property
    def model_file(self):
        self.model.save(path := self.folder / "default.brainsnn")
        return path

    @cached_property
    def classic_file(self):
        self.classic.save(path := self.folder / "classic.brainsnn")
        return path
