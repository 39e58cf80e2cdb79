"""The example folders of other NeuCubes, and regression on a known target.

wrist: 5 stratified folds, mean of 5 seeds.
planted: a slow wave of 0 to 150 µV under C3 in each person's real EEG; 30 trials train, 60 test.
shares: the share-price windows, split by time.
"""

import numpy as np
from recordings import RUNS, left_or_right, options, print_table
from sklearn.model_selection import StratifiedKFold, cross_val_score

from brainsnn import NeuCubeClassifier, NeuCubeRegressor, evaluate, read_trials
from brainsnn.evaluation import MODEL
from brainsnn.space import match_channels

REGRESSORS = {"Default": NeuCubeRegressor, "Classic": NeuCubeRegressor.classic}


def wrist(args):
    trials = read_trials(args.data / "neucube/wrist_movement_eeg", sfreq=128)
    models = {
        "Classic": NeuCubeClassifier.classic(),
        "Classic without STDP": NeuCubeClassifier.classic(cube__plasticity=None),
        "Default": NeuCubeClassifier(),
    }
    rows = []
    for name, model in models.items():
        scores = []
        for seed in range(5):
            model.set_params(ch_names=trials.ch_names, sfreq=128, random_state=seed)
            folds = StratifiedKFold(5, shuffle=True, random_state=seed)
            scores.append(cross_val_score(model, trials.X, trials.y, cv=folds).mean())
        rows.append((name, np.mean(scores), min(scores), max(scores)))
    header = ["Decoder", "Accuracy", "Worst seed", "Best seed"]
    print_table("Three wrist movements, 60 trials, 5 folds, 5 seeds", header, rows)


def planted(args):
    trials = left_or_right(args, RUNS["executed"] + RUNS["imagined"])
    size = np.random.default_rng(0).uniform(0, 150, len(trials))
    microvolt = 1e-6 if args.download else 1
    wave = microvolt * np.exp(-0.5 * ((np.arange(trials.shape[2]) / trials.sfreq - 1.5) / 0.3) ** 2)
    trials.X = trials.X.astype(float)
    trials.X[:, match_channels(["C3"], trials.ch_names)[0]] += size[:, None] * wave
    people = [np.flatnonzero(trials.subjects == person) for person in np.unique(trials.subjects)]
    rows = []
    for name, make in REGRESSORS.items():
        fits = ((make(random_state=0).fit(trials[p[:30]], size[p[:30]]), p[30:]) for p in people)
        scores = [model.score(trials[test], size[test]) for model, test in fits]
        rows.append((name, np.mean(scores), min(scores)))
    title = "The size of a slow wave planted in real EEG, from 30 trials"
    print_table(title, ["Regressor", "Mean R²", "Worst person"], rows)


def shares(args):
    trials = read_trials(args.data / "neucube/share_price", sfreq=1, positions=False)
    errors = {}
    for name, make in REGRESSORS.items():
        model = make(positions=False, random_state=0)
        held_out = evaluate(model, trials, controls=["last value"], progress=False).predictions
        for condition, own in held_out.groupby("condition"):
            error = np.sqrt(np.mean((own["predicted"] - own["true"]) ** 2))
            errors[name if condition == MODEL else "Same as the last value"] = error
    title = "The next share price, trained on earlier windows"
    print_table(title, ["Regressor", "RMS error"], sorted(errors.items()))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (wrist, planted, shares)}
    args = options(__doc__, list(parts)).parse_args()
    for name in args.parts:
        parts[name](args)
