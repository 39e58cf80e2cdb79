"""The default decoder against its speed targets, with default settings and so with all cores."""

from functools import partial

import mne
import numpy as np
from measuring import best, duration, in_fresh_process, once, peak_gigabytes, python

import brainsnn
from brainsnn.datasets import simulate_eeg

SEED = 52709
HEADER = ["Job", "Wall", "Processor", "Target", "Met"]


def simulated(n_trials, seed=SEED):
    cap = mne.channels.make_standard_montage("biosemi64").ch_names
    return simulate_eeg(n_trials, cap, sfreq=160, duration=3, random_state=seed)


def fit(trials):
    return brainsnn.NeuCubeClassifier(random_state=SEED).fit(trials)


def peak_of_fit(path):
    fit(brainsnn.read_trials(path))
    return peak_gigabytes()


def row(name, taken, target, n=1):
    wall, processor = taken.wall / n, taken.processor / n
    return [name, *map(duration, (wall, processor, target)), "yes" if wall <= target else "no"]


def rows(folder):
    usual, new, many = simulated(45), simulated(45, SEED + 1), simulated(500)
    model = fit(usual)
    yield row("fit, 45 trials", best(fit, usual), 1)
    singles = [new[i : i + 1] for i in range(len(new))]
    alone = best(lambda: [model.predict(trial) for trial in singles])
    yield row("predict, one trial alone", alone, 0.005, len(new))
    yield row("predict, per trial of 45", best(model.predict, new), 0.005, len(new))

    large = brainsnn.NeuCubeClassifier(random_state=SEED)
    yield row("fit, 500 trials", once(large.fit, many), 10)
    np.savez(path := folder / "many.npz", X=many.X, y=many.y, ch_names=many.ch_names, sfreq=160)
    peak = in_fresh_process(peak_of_fit, path)
    met = "yes" if peak <= 1 else "no"
    yield ["peak memory to read and fit them", f"{peak:.2f} GB", "–", "1 GB", met]
    yield row("rules, 500 trials, beyond the simulation", best(large.rules), 2)

    parts = {"model": model, "trials": usual, "rules": model.rules()}
    parts["evidence"] = parts["rules"].evaluate(new)
    report = partial(brainsnn.report.write_report, title="Simulated", overwrite=True, **parts)
    yield row("report of a model, its trials and rules", best(report, folder / "page.html"), 10)
    yield row("import brainsnn", best(python, "-c", "import brainsnn"), 0.3)
    yield row("brainsnn --help", best(python, "-m", "brainsnn", "--help"), 0.3)
    yield row("brainsnn demo", once(python, "-m", "brainsnn", "demo"), 30)
