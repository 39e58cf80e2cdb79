"""The time from files to a report with all controls, beside that of one fit on all the data.

    python benchmarks/studies.py [--parts adhd workload] [--jobs 2] [--folder reports]

Both are timed as commands, which includes starting Python and reading the files, and in a process
that has already done both.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from recordings import options, print_table

from brainsnn import NeuCubeClassifier, evaluate, read_trials
from brainsnn.report import write_report


def seconds(work, *args, **keywords):
    start = time.perf_counter()
    work(*args, **keywords)
    return time.perf_counter() - start


def as_commands(files, out, jobs):
    def command(*words):
        common = [files, "--subjects", "files", "--jobs", jobs, "--overwrite"]
        line = [sys.executable, "-m", "brainsnn", words[0], *common, *words[1:]]
        return seconds(subprocess.run, list(map(str, line)), check=True, capture_output=True)

    fit = min(command("train", "-o", out.with_suffix(".brainsnn")) for _ in range(2))
    return fit, command("evaluate", "--report", out)


def in_python(files, out, jobs):
    trials, model = read_trials(files, subjects="files"), NeuCubeClassifier(n_jobs=jobs)

    def study():
        result = evaluate(model, trials, explain=True, n_jobs=jobs, progress=False)
        write_report(out, title=files.name, trials=trials, evaluation=result, overwrite=True)

    return min(seconds(model.fit, trials, subjects=trials.subjects) for _ in range(2)), seconds(
        study
    )


def main():
    parser = options(__doc__, ["adhd", "workload"])
    ways = {"commands": as_commands, "Python": in_python}
    parser.add_argument("--ways", nargs="+", choices=ways, default=list(ways))
    parser.add_argument("--folder", type=Path, help="keeps the reports")
    args, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as temporary:
        for name in args.parts:
            out = (args.folder or Path(temporary)) / f"{name}.html"
            for way in args.ways:
                fit, study = ways[way](args.data / "experiments" / name, out, args.jobs)
                rows.append([name, way, f"{fit:.1f}", f"{study:.1f}", f"{study / fit:.1f}"])
    header = ["Data", "Run as", "One fit, s", "Study, s", "Ratio"]
    print_table(f"From files to a report, on {args.jobs} cores", header, rows)


if __name__ == "__main__":
    main()
