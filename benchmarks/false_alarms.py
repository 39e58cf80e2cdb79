"""How often a test finds something in simulated data whose targets are drawn at random.

    python benchmarks/false_alarms.py [--parts scores rules comparison] [--repeats 1000]

Each person and each run has a signature of its own, and the signal drifts, so a model can tell
them apart. Anything that it finds is a leak or a false alarm.

scores: `evaluate` with nearest class means or ridge regression, and with the nearest neighbour.
rules: `rules.evaluate` of the default decoder, on its training trials and on new ones.
comparison: `compare` on the default decoder.
"""

import argparse

import numpy as np
from recordings import print_table
from scipy.signal import lfilter
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from brainsnn import NeuCubeClassifier, Trials, evaluate
from brainsnn.evaluation import compare
from brainsnn.rules import short_rules

CHANNELS, N_TIMES = ["F3", "F4", "C3", "C4", "P3", "P4"], 32


def slow(rng, shape, memory=0.95):
    """Noise of unit size that changes little from one row to the next."""
    return lfilter([np.sqrt(1 - memory**2)], [1, -memory], rng.normal(size=shape), axis=0)


def recorded(rng, n_people, n_runs, n_trials, step=N_TIMES):
    """Noise whose level and size in each channel follow the person, the run and the time."""
    parts = []
    for _ in range(n_people):
        person = rng.normal(size=(2, len(CHANNELS)))
        for _ in range(n_runs):
            state = person + 0.7 * rng.normal(size=person.shape)
            state = state + 0.7 * slow(rng, (n_trials, *person.shape))
            noise = rng.normal(size=(len(CHANNELS), n_trials * step + N_TIMES))
            level, size = np.repeat(state, step, axis=0).transpose(1, 2, 0)
            level, size = (np.pad(v, ((0, 0), (0, N_TIMES)), "edge") for v in (level, size))
            signal = level + np.exp(0.3 * size) * noise
            parts += [signal[:, at : at + N_TIMES] for at in step * np.arange(n_trials)]
    person, run, _ = np.indices((n_people, n_runs, n_trials)).reshape(3, -1)
    return Trials(np.array(parts), ch_names=CHANNELS, sfreq=64.0, subjects=person, runs=run)


def labelled(trials, y):
    trials.y = np.ravel(y)
    return trials


def coins(rng, n_groups, n, repeat=1, share=0.5):
    """For each group, ``n`` labels in random order, each held for so many trials."""
    labels = np.tile(np.arange(n) < round(share * n), (n_groups, 1))
    return np.repeat(rng.permuted(labels, axis=1), repeat).astype(int)


def copied(rng):
    trials = labelled(recorded(rng, 1, 3, 20), coins(rng, 3, 20))[np.r_[:60, :20]]
    trials.X[60:] *= 1e-6
    trials.runs[60:] = 3
    return trials


def mislabelled(rng):
    trials = labelled(recorded(rng, 20, 1, 6), coins(rng, 1, 20, 6))
    trials.y[rng.integers(120)] ^= 1
    return trials


def design(shape, *labels, **options):
    return lambda rng: labelled(recorded(rng, *shape), coins(rng, *labels, **options))


DESIGNS = {
    "by trial, one run": design((1, 1, 60), 1, 60),
    "by trial, four runs": design((1, 4, 20), 4, 20),
    "by trial, eight people": design((8, 2, 10), 16, 10),
    "by trial, one class in five": design((1, 4, 40), 4, 40, share=0.2),
    "by trial, a copied run": copied,
    "by block": design((1, 1, 160), 1, 16, 10),
    "by block, overlapping windows": design((1, 1, 240, 8), 1, 24, 10),
    "by run, one person": design((1, 16, 8), 1, 16, 8),
    "by run, two for each person": design((16, 2, 6), 16, 2, 6),
    "by person": design((20, 2, 3), 1, 20, 6),
    "by person, one in four": design((32, 1, 4), 1, 32, 4, share=0.25),
    "by person, one wrong label": mislabelled,
    "numbers by trial": lambda rng: labelled(recorded(rng, 1, 4, 20), rng.normal(size=80)),
    "numbers that drift": lambda rng: labelled(recorded(rng, 1, 1, 300), slow(rng, 300, 0.85)),
    "numbers by person": lambda rng: labelled(
        recorded(rng, 20, 1, 6), np.repeat(rng.normal(size=20), 6)
    ),
}
WITH_DECODER = ("by trial, four runs", "by block", "by run, two for each person", "by person")


def summarised(X):
    return np.hstack([X.mean(axis=2), np.log(X.std(axis=2))])


def of_scores(trials, flexible):
    """Whether the score is called above chance, and whether its interval lies above chance."""
    if trials.y.dtype.kind == "f":
        final = KNeighborsRegressor(1) if flexible else Ridge(100)
    else:
        final = KNeighborsClassifier(1) if flexible else NearestCentroid()
    model = make_pipeline(FunctionTransformer(summarised), final)
    scores = evaluate(model, trials, controls=False, progress=False).results["model"]
    return scores.p < 0.05, scores.low > scores.chance


def decoder():
    return NeuCubeClassifier(random_state=0, n_jobs=1)


def of_rules(trials):
    """Whether p is below 0.05 on the training trials, and on all trials after learning a third."""
    third = len(trials) // 3
    third *= 1 if np.ptp(trials.y[:third]) else 2  # a model needs both classes
    tests = (trials, trials[:third])
    models = (decoder().fit(part, subjects=part.subjects) for part in tests)
    made = (short_rules(model.frozen_for(), 2, resample=False) for model in models)
    return [rules.evaluate(trials).p_value < 0.05 for rules in made]


def rates(name, measure, repeats):
    drawn = (DESIGNS[name](np.random.default_rng(seed)) for seed in range(repeats))
    return np.mean([measure(trials) for trials in drawn], axis=0).ravel()


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--parts", nargs="+", default=["scores", "rules", "comparison"])
    parser.add_argument("--repeats", type=int, default=1000, help="a tenth with the decoder")
    parser.add_argument("--only", help="the designs whose name holds this")
    args = parser.parse_args()
    few = max(args.repeats // 10, 1)
    parts = {
        "scores": (
            DESIGNS,
            args.repeats,
            lambda trials: np.transpose([of_scores(trials, flexible) for flexible in (0, 1)]),
            ["p, linear", "p, nearest", "Interval, linear", "Interval, nearest"],
        ),
        "rules": (WITH_DECODER, few, of_rules, ["Training trials", "New trials"]),
        "comparison": (
            ("by trial, eight people", *WITH_DECODER[2:]),
            few,
            lambda trials: [len(compare(decoder(), trials).surviving) > 0],
            ["Anything survives"],
        ),
    }
    for part in args.parts:
        names, repeats, measure, header = parts[part]
        rows = [
            [name, *map("{:.1%}".format, rates(name, measure, repeats))]
            for name in names
            if (args.only or "") in name
        ]
        print_table(f"False alarms of {part}, in {repeats} repeats", ["Targets", *header], rows)


if __name__ == "__main__":
    main()
