"""Time each public feature on a small input and on one ten times larger.

    python benchmarks/features.py [--parts targets reading ...] [--only WORD]

The data are simulated: 36 or 360 trials of 21 channels and 180 samples, in three classes and three
runs. Where the job is a cube's, that has about 1,450 or 14,500 neurons instead. Each feature runs
on one thread, after a call that makes its inputs and compiles its kernels. Times are the
processor's, with the wall time of the large input beside them. "Growth" is large over small, so 10
is linear. "Ratio" sets the large input against a peer, or against the simulation's own cost: one
run of the cube on the same trials, already encoded.

The part "targets" holds the default decoder to its targets, on trials of 64 channels and 480
samples. Live streams are timed by live.py, and the engine by engine.py.
"""

import argparse
import tempfile
from functools import cache
from pathlib import Path

import feature_targets
from measuring import best, duration, once
from recordings import print_table

HEADER = ["Feature", "Small", "Large", "Wall", "Growth", "Against", "Ratio"]


def timed(job, inputs):
    """The time of a job, less that of making its inputs."""
    while True:
        made = len(vars(inputs))
        first = best(job, inputs)
        if len(vars(inputs)) == made:
            return first


def print_features(parts, only, folder):
    # Imported here, so that the process whose memory is measured holds only what a user's would.
    import matplotlib
    import mne
    from feature_cases import PARTS, YARDSTICKS
    from feature_inputs import Inputs
    from threadpoolctl import threadpool_limits

    matplotlib.use("Agg")
    mne.set_log_level("error")
    small, large = Inputs(1, folder), Inputs(10, folder)
    yardstick = cache(lambda name: min(timed(YARDSTICKS[name], large) for _ in range(2)))

    def row(name, job, against):
        if against != "importing the libraries":  # a new process has nothing to warm
            once(job, small)
        little, much = timed(job, small), timed(job, large)
        unit = yardstick(against).processor
        return [
            name,
            *map(duration, (little.processor, much.processor, much.wall)),
            f"{much.processor / little.processor:.1f}",
            f"{against} ({duration(unit)})",
            f"{much.processor / unit:.{1 if much.processor > unit else 2}f}",
        ]

    with threadpool_limits(1):
        for title, grown, cases in (PARTS[part] for part in parts):
            if rows := [row(*case) for case in cases if only in case[0]]:
                print_table(f"{title}, with ten times the {grown}", HEADER, rows)


def main():
    from feature_cases import PARTS

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    names = ["targets", *PARTS]
    parser.add_argument("--parts", nargs="+", choices=names, default=names)
    parser.add_argument("--only", default="", metavar="WORD", help="features with it in their name")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if "targets" in args.parts and not args.only:
            rows = list(feature_targets.rows(folder))
            print_table("The default decoder's targets", feature_targets.HEADER, rows)
        print_features([part for part in args.parts if part != "targets"], args.only, folder)


if __name__ == "__main__":
    main()
