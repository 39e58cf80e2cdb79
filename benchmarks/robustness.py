"""What it costs when things go wrong, on public EEG.

day: four classes of fist, executed or imagined, with another gain or a failed C3 on the test day.
classes: learning class by class, against all at once.
labels: a new person's first 15 trials with their labels, against without.
adapting: a new person's workload after adapt on poor trials, against none and against good ones.
patients: the ADHD study with one wrong label, and with the controls learned before the patients.
"""

import sys
import warnings
from copy import copy
from dataclasses import replace

import numpy as np
from recordings import DATA, four_classes, left_or_right, options, print_table
from sklearn.base import clone

from brainsnn import NeuCubeClassifier, read_trials
from brainsnn.space import match_channels

sys.path.append(str(DATA.parent / "reference"))


def new(**params):
    return NeuCubeClassifier(random_state=0, n_jobs=1, **params)


def split(trials, last):
    return trials[trials.runs < last], trials[trials.runs >= last]


def day(args):
    scores, rng = {}, np.random.default_rng(0)
    for train, test in (split(person, 11) for person in four_classes(args)):
        model, c3 = new().fit(train), match_channels(["C3"], test.ch_names)[0]
        flat, noisy = test.X.copy(), test.X.copy()
        flat[:, c3] = 0
        noisy[:, c3] += 5 * test.X.std() * rng.normal(size=flat[:, c3].shape)
        days = {"As trained": test.X, "Gain 5": 5 * test.X, "Gain 1/2": test.X / 2}
        for name, X in (days | {"Volts": test.X / 1e6, "C3 flat": flat, "C3 noisy": noisy}).items():
            scores.setdefault(name, []).append(model.score(replace(test, X=X)))
        without = new(ch_names=np.delete(test.ch_names, c3).tolist()).fit(train)
        scores.setdefault("Trained without C3", []).append(without.score(test))
    rows = [(name, float(np.mean(own))) for name, own in scores.items()]
    print_table(f"Four classes, {args.people} people", ["The test day", "Accuracy"], rows)


def classes(args):
    flicker = map(read_trials, sorted(args.data.glob("experiments/flicker/*.npz")))
    sets = {
        "Fists": [split(person, 11) for person in four_classes(args)],
        "Flicker": [split(person, person.runs.max()) for person in flicker],
    }
    rows = []
    for name, people in sets.items():
        scores = []
        for train, test in people:
            staged = new()
            for label in np.unique(train.y):
                staged.partial_fit(train[train.y == label])
            scores.append([new().fit(train).score(test), staged.score(test)])
        rows.append([name, *np.mean(scores, axis=0).tolist()])
    print_table("Four classes", ["Data", "All at once", "Class by class"], rows)


def labels(args):
    trials, scores = left_or_right(args), []
    for group in range(3):
        model = new().fit(trials[trials.subjects % 3 != group])
        for person in np.unique(trials.subjects[trials.subjects % 3 == group]):
            first, rest = split(trials[trials.subjects == person], 8)
            own = copy(model).adapt(first)
            scores.append([own.score(rest), own.partial_fit(first).score(rest)])
    header = ["Without labels", "With 15 labels"]
    print_table("A new person's fists", header, [np.mean(scores, axis=0).tolist()])


def adapting(args):
    people, scores = sorted(args.data.glob("experiments/workload/*.npz")), {}
    for group in range(3):
        others = [path for number, path in enumerate(people) if number % 3 != group]
        model = new().fit(read_trials(others, subjects="files"))
        for trials in (replace(read_trials(path), subjects=None) for path in people[group::3]):
            early = np.arange(len(trials)) % 15 < 8
            day, test = trials[early], trials[~early]
            given = {"Both classes": day, "4 trials": day[::4]}
            given |= {f"Only {label}": day[day.y == label] for label in np.unique(day.y)}
            scores.setdefault("None", []).append(model.score(test))
            for name, own in given.items():
                scores.setdefault(name, []).append(copy(model).adapt(own).score(test))
    rows = [(name, float(np.mean(own))) for name, own in scores.items()]
    print_table("A new person's workload", ["Trials for adapt", "Accuracy"], rows)


def patients(args):
    import experiments

    class Slipped(NeuCubeClassifier):
        def fit(self, X, y, subjects):
            return super().fit(X, np.r_[1 - y[0], y[1:]], subjects)

    class InTurn(NeuCubeClassifier):
        def fit(self, X, y, subjects):
            for label in (0, 1):
                self.partial_fit(X[y == label], y[y == label], subjects=subjects[y == label])
            return self

    kinds = {"One wrong label": Slipped, "Controls, then patients": InTurn}
    people, rows = experiments.read("adhd"), []
    for name, kind in {"Clean": NeuCubeClassifier, **kinds}.items():
        model = kind(people[0]["ch_names"], people[0]["sfreq"], random_state=0, n_jobs=1)
        auc = experiments.diagnosis(lambda _, model=model: clone(model), people)
        rows.append((name, auc))
    print_table("ADHD", ["Training", "AUC over people"], rows)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (day, classes, labels, adapting, patients)}
    args = options(__doc__, list(parts)).parse_args()
    warnings.simplefilter("ignore")
    for name in args.parts:
        parts[name](args)
