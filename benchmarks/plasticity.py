"""What each learning rule in the cube adds to the default decoder, within a person.

python benchmarks/plasticity.py --runs executed [--seeds 3]
"""

from dataclasses import replace

import numpy as np
from joblib import Parallel, delayed
from recordings import left_or_right, options, print_table
from scipy.stats import sem, t

from brainsnn import NeuCubeClassifier
from brainsnn.evaluation.baselines import band_pass

RULES = {
    "None": None,
    "Homeostasis": "homeostasis",
    "Homeostasis, recurrent STDP (default)": ("homeostasis", "stdp_recurrent"),
    "Homeostasis, normalised input STDP": ("homeostasis", "stdp_normalised"),
    "Homeostasis, class-modulated STDP": ("homeostasis", "stdp_class_modulated"),
}


def accuracies(person, n_seeds):
    """For each rule, the mean over seeds and held-out runs."""

    def score(rule, seed, run):
        model = NeuCubeClassifier(random_state=seed, n_jobs=1).set_params(cube__plasticity=rule)
        return model.fit(person[person.runs != run]).score(person[person.runs == run])

    folds = [(seed, run) for seed in range(n_seeds) for run in np.unique(person.runs)]
    return [np.mean([score(rule, *fold) for fold in folds]) for rule in RULES.values()]


def main():
    parser = options(__doc__, ["All bands", "8–30 Hz"])
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    whole, header, columns = left_or_right(args), ["Learning"], [list(RULES)]
    for part in args.parts:
        trials = whole
        if part != "All bands":
            trials = replace(whole, X=band_pass(whole.X, whole.sfreq))
        people = (trials[trials.subjects == person] for person in np.unique(trials.subjects))
        scores = np.array(Parallel(args.jobs)(delayed(accuracies)(p, args.seeds) for p in people))
        gains = 100 * (scores - scores[:, :1])
        margins = t.ppf(0.975, len(scores) - 1) * sem(gains)
        pairs = list(zip(gains.mean(axis=0), margins, strict=True))[1:]
        header += [part, "Points gained"]
        columns += [scores.mean(axis=0), ["–", *(f"{g:+.1f} ± {m:.1f}" for g, m in pairs)]]
    title = f"Accuracy within a person on the {args.runs} runs, with 95% intervals over people"
    print_table(title, header, zip(*columns, strict=True))


if __name__ == "__main__":
    main()
