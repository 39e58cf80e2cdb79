"""What `features.py` times. Each job takes an `Inputs`, here called ``d``."""

import io
import pickle
from copy import copy
from functools import partial

import brian2
import matplotlib.pyplot as plt
import mne
import nibabel
import numpy as np
import pandas as pd
from feature_inputs import DURATION, SEED, SFREQ, classic, default, regressor
from measuring import python
from scipy.signal import butter, sosfiltfilt
from scipy.spatial import KDTree
from sklearn.model_selection import cross_val_score

import brainsnn
from brainsnn import analysis, encoding, evaluation, read_trials, rules, viz
from brainsnn.cube import BandCube, Cube
from brainsnn.estimators import SCHEMES
from brainsnn.io import read_fmri, to_neo, to_nifti
from brainsnn.report import write_report


def mne_epochs(d):
    raw = mne.io.read_raw(d.fif, preload=True)
    return mne.Epochs(raw, tmin=0, tmax=DURATION - 1 / SFREQ, baseline=None).get_data()


def fmri(d):
    onsets = pd.DataFrame({"onset": 8 * np.arange(len(d.X)), "trial_type": d.trials.y})
    image = nibabel.load(d.nifti)
    mask = nibabel.Nifti1Image(np.ones(image.shape[:3], np.uint8), image.affine)
    return read_fmri(d.nifti, onsets, tmax=8, tr=2, mask=mask, spacing=14, frame="mni")


def to_brian2(d):
    """With a run of no length, in which Brian2 generates the objects' code."""
    brian2.prefs.codegen.target = "numpy"
    d.fine.to_brian2().network.run(0 * brian2.ms)


def drawn(figure):
    figure.savefig(io.BytesIO(), format="png", dpi=100)
    plt.close(figure)


def line_plot(d):
    figure, ax = plt.subplots(layout="constrained")
    ax.plot(d.X[0].T)
    drawn(figure)


def film(d):
    viz.animate_cube(d.model, d.new).save(d.folder / "cube.gif", "pillow")
    plt.close("all")


def live(d):
    decoder = brainsnn.LiveDecoder(d.model, step=DURATION)
    for trial in d.X:
        decoder.push(trial)


# Peers, or the simulation's own cost: the cube's run on spikes that are already encoded.
YARDSTICKS = {
    "MNE": mne_epochs,
    "pandas": lambda d: pd.read_csv(d.csv),
    "np.load": lambda d: dict(np.load(d.npz)),
    "np.loadtxt": lambda d: [np.loadtxt(file, delimiter=",") for file in d.neucube.iterdir()],
    "nibabel": lambda d: nibabel.load(d.nifti).get_fdata(),
    "a SciPy filter": lambda d: sosfiltfilt(
        butter(4, [8, 30], "band", fs=SFREQ, output="sos"), d.X
    ),
    "a k-d tree's pairs": lambda d: KDTree(d.space.positions).query_pairs(
        2.5 * d.space.spacing, output_type="ndarray"
    ),
    "simulation": lambda d: d.model.cube_.run(d.spikes, 1, d.model.readout_.bins),
    "classic simulation": lambda d: d.classic.cube_.run(d.classic_spikes, 1),
    "simulating 12 trials": lambda d: d.fine.simulate(d.few),
    "cross_val_score": lambda d: cross_val_score(default(), d.trials, d.trials.y, cv=3),
    "a line plot": line_plot,
    "pickle": lambda d: pickle.loads(pickle.dumps(d.model)),
    "classic pickle": lambda d: pickle.loads(pickle.dumps(d.classic)),
    "importing the libraries": lambda d: python("-c", "import brian2, mne, pandas, sklearn.base"),
}


def against(yardstick, jobs):
    return [(name, job, yardstick) for name, job in jobs.items()]


def figures(jobs):
    return [(name, lambda d, job=job: drawn(job(d)), "a line plot") for name, job in jobs.items()]


def encode(encoder, d):
    static = encoder in (encoding.RankOrder, encoding.PopulationRank)
    return encoder().fit_transform(d.X[:, :, 0] if static else d.trials)


def scheme(make, name, d):
    return d.transfer(make(), name)


def evaluate(controls, d):
    return evaluation.evaluate(default(), d.trials, controls=controls, progress=False)


def report(d, **parts):
    write_report(d.folder / "report.html", title="Simulated", overwrite=True, **parts)


def command(*words):
    python("-m", "brainsnn", *words, "--jobs", 1, "--overwrite")


def output(d):
    return "-o", d.folder / "out.brainsnn"


ENCODERS = ("TBR", "StepForward", "MovingWindow", "BSA", "BandEncoder")
ENCODERS += ("RankOrder", "PopulationRank")

READING = [
    ("FIF recording", lambda d: read_trials(d.fif, tmax=DURATION), "MNE"),
    ("CSV recording", lambda d: read_trials(d.csv, tmax=DURATION, sfreq=SFREQ), "pandas"),
    (".npz", lambda d: read_trials(d.npz), "np.load"),
    ("NeuCube folder", lambda d: read_trials(d.neucube, sfreq=SFREQ), "np.loadtxt"),
    ("fMRI", fmri, "nibabel"),
]
ENCODING = against(
    "a SciPy filter",
    {name: partial(encode, getattr(encoding, name)) for name in ENCODERS}
    | {"tune_encoder": lambda d: encoding.tune_encoder(encoding.StepForward(), d.X)},
)
CUBES = against(
    "a k-d tree's pairs",
    {
        "Cube.build": lambda d: Cube(d.space, random_state=SEED).build(d.trials.positions, SFREQ),
        "BandCube.build": lambda d: BandCube(d.space, 42 * d.scale, random_state=SEED).build(
            d.trials.positions, SFREQ, 5
        ),
        "to_brian2": to_brian2,
    },
)
MODELS = against(
    "simulation",
    {
        "fit": lambda d: default().fit(d.trials),
        "partial_fit": lambda d: copy(d.model).partial_fit(d.new),
        "predict": lambda d: d.model.predict(d.new),
        "adapt": lambda d: copy(d.model).adapt(d.new, "new"),
        "simulate": lambda d: d.model.simulate(d.new),
        "LiveDecoder.push": live,
        "regressor, fit": lambda d: regressor().fit(d.trials, d.numbers),
        "regressor, predict": lambda d: d.regressor.predict(d.new),
        "transformer": lambda d: brainsnn.NeuCubeTransformer(
            random_state=SEED, n_jobs=1
        ).fit_transform(d.trials),
    },
) + against(
    "classic simulation",
    {
        "classic, fit": lambda d: classic().fit(d.trials),
        "classic, predict": lambda d: d.classic.predict(d.new),
    },
)
TRANSFER = [
    *against("simulation", {name: partial(scheme, default, name) for name in SCHEMES}),
    *against(
        "classic simulation",
        {f"classic, {name}": partial(scheme, classic, name) for name in SCHEMES},
    ),
    ("TrSNN-OP with search", lambda d: d.transfer(default(), "TrSNN-OP", True), "simulation"),
]
EVALUATION = against(
    "cross_val_score",
    {
        "evaluate": partial(evaluate, False),
        "evaluate with all controls": partial(evaluate, True),
        "learning_curve, 2 sizes": lambda d: d.learning_curve(),
        "early_prediction, 2 times": lambda d: d.early_prediction(),
        "compare, 9 people": lambda d: evaluation.compare(
            default(), d.trials, subjects=np.arange(len(d.X)) * 9 // len(d.X)
        ),
    },
)
RULES = against(
    "simulation",
    {
        "rules": lambda d: d.model.rules(),
        "rules.predict": lambda d: d.rules.predict(d.new),
        "rules.evaluate": lambda d: d.rules.evaluate(d.new),
        "maps": lambda d: d.model.maps(d.new),
        "area_rules": lambda d: rules.area_rules(d.model.activity()),
        "cluster_rules": lambda d: rules.cluster_rules(d.model.activity()),
        "change_rules": lambda d: rules.change_rules(d.model.activity(), d.later.activity()),
    },
) + against(
    "classic simulation",
    {
        "classic, rules": lambda d: d.classic.rules(),
        "classic, area_rules per prototype": lambda d: rules.area_rules(
            d.classic.activity(), per="prototype"
        ),
        "classic, cluster_rules": lambda d: rules.cluster_rules(d.classic.activity()),
    },
)
ANALYSIS = against(
    "simulating 12 trials",
    {
        "weight_graph": lambda d: analysis.weight_graph(d.fine),
        "traffic_graph": lambda d: analysis.traffic_graph(d.fine, d.few),
        "strongest_synapses": lambda d: analysis.strongest_synapses(d.fine),
        "input_clusters": lambda d: analysis.input_clusters(d.graph),
        "interaction_network": lambda d: analysis.interaction_network(d.graph),
        "interaction_change": lambda d: analysis.interaction_change(d.graph, d.traffic),
        "gradient_routes": lambda d: analysis.gradient_routes(d.traffic),
        "routes_from": lambda d: analysis.routes_from(d.traffic, "C3"),
        "activation": lambda d: analysis.activation(d.fine, d.few),
        "activation_by_area": lambda d: analysis.activation_by_area(d.fine, d.few),
        "by_place and to_nifti": lambda d: to_nifti(*analysis.by_place(d.fine, d.activation)),
        "to_neo, one trial": lambda d: to_neo(d.fine.simulate(d.few[:1])),
    },
)
CUBE_FIGURES = figures(
    {
        "plot_cube": lambda d: viz.plot_cube(d.fine),
        "plot_connections": lambda d: viz.plot_connections(d.fine),
        "plot_weights": lambda d: viz.plot_weights(d.fine),
        "plot_map": lambda d: viz.plot_map(d.fine, d.activation),
        "plot_clusters": lambda d: viz.plot_clusters(d.fine, d.graph),
        "plot_routes": lambda d: viz.plot_routes(d.fine, d.routes),
        "plot_interactions": lambda d: viz.plot_interactions(d.network, d.fine),
        "plot_raster": lambda d: viz.plot_raster(d.fine, d.few),
        "plot_membrane": lambda d: viz.plot_membrane(d.fine, d.few),
    }
)
FIGURES = [
    *figures(
        {
            "plot_encoding": lambda d: viz.plot_encoding(d.model, d.trials),
            "plot_rates": lambda d: viz.plot_rates(d.model),
            "plot_rate_change": lambda d: viz.plot_rate_change(d.model, d.later),
            "plot_rule": lambda d: viz.plot_rule(d.rules),
            "plot_differences": lambda d: viz.plot_differences(d.maps),
            "plot_time_frequency": lambda d: viz.plot_time_frequency(d.model, d.new, "C3"),
            "plot_neuron": lambda d: viz.plot_neuron(d.model, d.new),
            "plot_memberships": lambda d: viz.plot_memberships(d.rules),
            "plot_controls": lambda d: viz.plot_controls(d.evaluation),
            "plot_people": lambda d: viz.plot_people(d.evaluation),
            "plot_confusion": lambda d: viz.plot_confusion(d.evaluation.confusion),
            "plot_predictions": lambda d: viz.plot_predictions(d.regression),
            "plot_stages": lambda d: viz.plot_stages(d.study),
            "plot_tasks": lambda d: viz.plot_tasks(d.study),
            "plot_learning_curve": lambda d: viz.plot_learning_curve(d.curves[0]),
            "plot_early_prediction": lambda d: viz.plot_early_prediction(d.curves[1]),
        }
    ),
    ("animate_cube, 20 frames", film, "a line plot"),
    ("view_cube", lambda d: viz.view_cube(d.model, d.trials).to_json(), "simulation"),
    (
        "write_report",
        lambda d: report(d, model=d.model, trials=d.trials, rules=d.rules, evaluation=d.evaluation),
        "a line plot",
    ),
]
STORAGE = [
    ("save", lambda d: d.model.save(d.folder / "saved.brainsnn"), "pickle"),
    ("load", lambda d: brainsnn.load(d.model_file), "pickle"),
    ("classic, save", lambda d: d.classic.save(d.folder / "saved.brainsnn"), "classic pickle"),
    ("classic, load", lambda d: brainsnn.load(d.classic_file), "classic pickle"),
]
COMMANDS = against(
    "importing the libraries",
    {
        "train": lambda d: command("train", d.fif, "--tmax", DURATION, *output(d)),
        "train --classic": lambda d: command("train", d.npz, "--classic", *output(d)),
        "train --continue": lambda d: command(
            "train", d.new_npz, "--continue", d.model_file, *output(d)
        ),
        "predict": lambda d: command("predict", d.model_file, d.new_npz),
        "predict --adapt": lambda d: command(
            "predict", d.model_file, d.new_npz, "--adapt", d.new_npz
        ),
        "maps": lambda d: command("maps", d.model_file, d.new_npz),
        "evaluate, one control": lambda d: command("evaluate", d.npz, "--controls", "no-cube"),
        "transfer, one scheme": lambda d: command(
            "transfer", d.npz, "--schemes", "TrSNN-CP", "--repeats", 1, "--no-search"
        ),
        "rules --report": lambda d: command(
            "rules", d.model_file, d.new_npz, "--report", d.folder / "rules.html"
        ),
    },
)

# For each part: the title of its table, what grows tenfold, and its cases.
PARTS = {
    "reading": ("Reading", "trials", READING),
    "encoding": ("Encoding", "trials", ENCODING),
    "cubes": ("Building cubes", "neurons", CUBES),
    "models": ("Fitting and predicting", "trials", MODELS),
    "transfer": ("One repeat of a transfer study", "trials", TRANSFER),
    "evaluation": ("Evaluation", "trials", EVALUATION),
    "rules": ("Rules", "trials", RULES),
    "analysis": ("Analyses of a classic cube", "neurons", ANALYSIS),
    "cube-figures": ("Figures of a classic cube, saved as PNG", "neurons", CUBE_FIGURES),
    "figures": ("Other figures, saved as PNG, and the report", "trials", FIGURES),
    "storage": ("Saving and loading", "trials", STORAGE),
    "commands": ("The command line", "trials", COMMANDS),
}
