"""What the default decoder loses by learning in stages, gains from others, and costs as it grows.

    python benchmarks/transfer.py [--parts classes people] [--plot curve.png]

classes: left or right, executed or imagined, one class after another; tested on runs 11 and 12.
people: each person is left out in turn, and the others' first two runs are learned one after
    another. They are tested on their third run, and the new person as in accuracy.py.
curve: a new person's accuracy against the number of labelled trials of their first run.
growth: the time and size of the model over 100 stages of 15 trials.
"""

import pickle
import sys
import timeit
from copy import copy
from itertools import permutations

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from recordings import RUNS, four_classes, left_or_right, options, print_table
from sklearn.base import clone

from brainsnn import NeuCubeClassifier
from brainsnn.evaluation import learning_curve
from brainsnn.evaluation.controls import without_plasticity
from brainsnn.evaluation.parallel import run_jobs

# Forward, backward, and two that mix; each class comes first once. The rest follow for --orders.
ORDERS = [(0, 1, 2, 3), (3, 2, 1, 0), (1, 3, 0, 2), (2, 0, 3, 1)]
ORDERS += [order for order in permutations(range(4)) if order not in ORDERS]
N_STAGES = 100


def in_stages(model, stages):
    model = clone(model)
    for stage in stages:
        model.partial_fit(stage, subjects=stage.subjects)
    return model


def class_after_class(model, person, orders):
    held = np.isin(person.runs, (11, 12))
    train, test = person[~held], person[held]
    classes = np.unique(person.y)
    scores = {"all at once": in_stages(model, [train]).score(test)}
    for order in orders:
        stages = [train[train.y == label] for label in classes[list(order)]]
        scores[", ".join(stage.y[0] for stage in stages)] = in_stages(model, stages).score(test)
        if order == orders[0]:
            fixed = in_stages(without_plasticity(model), stages).score(test)
    return scores | {"the first order, with a cube that does not learn": fixed}


def classes(args, models):
    jobs = [(m, person, ORDERS[: args.orders]) for person in four_classes(args) for m in models]
    means = pd.DataFrame(Parallel(args.jobs)(delayed(class_after_class)(*j) for j in jobs)).mean()
    print_table(
        "Four classes, one after another (chance is 0.25)",
        ["Order", "Accuracy", "Change, points"],
        [[name, score, points(score - means.iloc[0])] for name, score in means.items()],
    )


def person_after_person(trials, model, new, runs):
    def of(person, wanted):
        return trials[(trials.subjects == person) & np.isin(trials.runs, wanted)]

    everyone = np.unique(trials.subjects)
    others = np.roll(everyone, -everyone.tolist().index(new))[1:]
    first = in_stages(model, [of(others[0], runs[:2])])
    staged = copy(first)
    for person in others[1:]:
        staged.partial_fit(of(person, runs[:2]), subjects=person)
    known, third = trials.subjects != new, trials.runs == runs[2]
    pooled, test = in_stages(model, [trials[known & ~third]]), trials[known & third]
    return [
        [fitted.score(test, subjects=test.subjects) for fitted in (pooled, staged)],
        [copy(f).adapt(of(new, runs[:1])).score(of(new, runs[1:])) for f in (pooled, staged)],
        [f.score(of(others[0], runs[2:]), subjects=others[0]) for f in (first, staged)],
    ]


def people(args, models):
    trials = left_or_right(args)
    jobs = [(m, new, RUNS[args.runs]) for new in np.unique(trials.subjects) for m in models]
    scores = run_jobs(person_after_person, trials, jobs, args.jobs, sys.stderr.isatty(), "People")
    rows = [
        ("the people learned", "pooled"),
        ("a new person", "pooled"),
        ("the first person", "after their own stage"),
    ]
    print_table(
        f"{args.people - 1} people, one after another",
        ["Tested on", "Compared with", "That", "At the end", "Change, points"],
        [[*row, a, b, points(b - a)] for row, (a, b) in zip(rows, np.mean(scores, 0), strict=True)],
    )


def curve(args, models):
    trials = left_or_right(args)
    curves = [learning_curve(m, trials, n_jobs=args.jobs, progress=False) for m in models]
    mean = pd.concat(curves).groupby(["condition", "n_labelled", "metric"], sort=False).mean()
    table = mean["accuracy"].droplevel("metric").unstack("condition").sort_index()
    print_table(
        "A new person's accuracy",
        ["Labelled trials", *(name.capitalize() for name in table)],
        table.itertuples(),
    )
    if args.plot:
        from brainsnn.viz import plot_learning_curve

        plot_learning_curve(mean.reset_index()).savefig(args.plot, dpi=120)


def growth(args, models):
    trials, rows = left_or_right(args), []
    stages = [trials[np.arange(start, start + 15)] for start in range(0, len(trials) - 14, 15)]
    for name, new_people in (("the same person", False), ("a new person", True)):
        model, costs = clone(models[0]), []
        for number in range(1, N_STAGES + 1):
            stage, subject = stages[number % len(stages)], number * new_people

            def step(model=model, stage=stage, subject=subject):
                return copy(model).partial_fit(stage, subjects=subject)

            model = step()
            if number in (2, N_STAGES):
                seconds = min(timeit.repeat(step, number=1))
                costs.append((seconds, len(pickle.dumps(model)) / 1e6))
        (second, small), (last, large) = costs
        rows.append([name, second, last, f"{last / second:.2f}", f"{small:.1f}", f"{large:.1f}"])
    print_table(
        "The cost of a stage of 15 trials, best of 5, and the size of the model after it",
        ["Each stage is", "2nd, s", "100th, s", "Ratio", "2nd, MB", "100th, MB"],
        rows,
    )


def points(difference):
    return f"{100 * difference:+.1f}"


def main():
    parts = {part.__name__: part for part in (classes, people, curve, growth)}
    parser = options(__doc__, list(parts))
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--orders", type=int, default=4, help="of classes, up to 24")
    parser.add_argument("--plot", help="an image file for the curve")
    args = parser.parse_args()
    models = [NeuCubeClassifier(random_state=seed, n_jobs=1) for seed in range(args.seeds)]
    for part in args.parts:
        parts[part](args, models)


if __name__ == "__main__":
    main()
