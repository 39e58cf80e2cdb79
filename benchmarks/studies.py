"""The time from files to a report with all controls, beside that of one fit on all the data.

    python benchmarks/studies.py [--parts adhd workload] [--jobs 2] [--folder reports]

Both are timed as commands, which includes starting Python and reading the files, and in a process
that has already done both. Seconds are the processor's; those of workers count only in commands.
"""

import tempfile
from pathlib import Path

from measuring import once, python
from recordings import options, print_table

from brainsnn import NeuCubeClassifier, evaluate, read_trials
from brainsnn.report import write_report


def as_commands(files, out, jobs):
    def command(*words):
        common = [files, "--subjects", "files", "--jobs", jobs, "--overwrite"]
        return once(python, "-m", "brainsnn", words[0], *common, *words[1:])

    fit = min(command("train", "-o", out.with_suffix(".brainsnn")) for _ in range(2))
    return fit, command("evaluate", "--report", out)


def in_python(files, out, jobs):
    trials, model = read_trials(files, subjects="files"), NeuCubeClassifier(n_jobs=jobs)

    def study():
        result = evaluate(model, trials, explain=True, n_jobs=jobs, progress=False)
        write_report(out, title=files.name, trials=trials, evaluation=result, overwrite=True)

    return min(once(model.fit, trials) for _ in range(2)), once(study)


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
                seconds = [fit.processor, study.processor]
                ratios = [study.processor / fit.processor, study.wall / fit.wall]
                rows.append([name, way, *(f"{value:.1f}" for value in seconds + ratios)])
    header = ["Data", "Run as", "One fit, s", "Study, s", "Ratio", "On the clock"]
    print_table(f"From files to a report, on {args.jobs} cores", header, rows)


if __name__ == "__main__":
    main()
