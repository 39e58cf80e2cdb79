"""The commands and their flags."""

from __future__ import annotations

from argparse import REMAINDER, ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from .. import __version__
from .options import add_adapt, add_common, add_events, add_model, add_reading, count

_FILES = "EDF, BDF, BrainVision, EEGLAB, FIF, CSV or .npz files, NeuCube folders, or their folders"
_CUES = "--events T1=left T2=right --tmax 3"
_SCHEMES = "Baseline, ImSNN, TrSNN, TrSNN-CP, TrSNN-CP-NG, TrSNN-OP or TrSNN-OP-NG"
_TABLES = (".csv", ".json")


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument("--classic", action="store_true", help="the published NeuCube")


def _train(parser: ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help=_FILES)
    add_reading(parser)
    group = add_model(parser)
    group.add_argument("--scheme", help=_SCHEMES)
    _add_across(group, "which of the papers' settings a scheme takes")
    group.add_argument(
        "--continue",
        dest="model",
        metavar="MODEL",
        help="go on from this model, with new trials, classes or people",
    )


def _predict(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("files", nargs="+", metavar="FILE", help=_FILES)
    add_adapt(parser)
    add_reading(parser, for_model=True)


def _evaluate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help=_FILES)
    add(
        "--split",
        choices=["auto", "person", "run", "time", "stratified"],
        default="auto",
        help="what to hold out (default: people if there are several, else runs, else time)",
    )
    add(
        "--n-folds",
        type=count,
        metavar="N",
        help="(default: each of up to 12 people or runs in turn, else 3 folds of them)",
    )
    add(
        "--adapt",
        dest="adaptation",
        choices=["auto", "first-run", "each-run", "all", "none"],
        default="auto",
        help="which of a held-out person's trials align them, without labels (default: their first "
        "run if it has all classes, else the first third of each run)",
    )
    add("--positive", metavar="CLASS", help="the class to detect, if each person has one")
    add("--controls", nargs="+", metavar="NAME", help="only these, such as no-cube (default: all)")
    add("--no-controls", dest="controls", action="store_const", const=False, help="the model alone")
    add_reading(parser)
    add_model(parser)


def _transfer(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", metavar="FILE", help=_FILES)
    _add_across(parser, "whether each stage brings a class or a person")
    add("--order", nargs="+", metavar="NAME", help="the classes or people, in turn (default: all)")
    add("--schemes", nargs="+", metavar="NAME", help=f"{_SCHEMES} (default: all)")
    add("--repeats", type=count, default=5, metavar="N", help="random halvings (default: 5)")
    add("--no-search", dest="search", action="store_false", help="keep parameters as they are")
    add_reading(parser)
    add_model(parser, regression=False)


def _add_across(parser: Any, meaning: str) -> None:
    parser.add_argument(
        "--across", choices=["task", "person"], default="task", help=f"{meaning} (default: task)"
    )


def _rules(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("files", nargs="*", metavar="FILE", help="labelled recordings to test the rules on")
    add("--max-conditions", type=count, metavar="N", help="for each class (default: 12)")
    add("--subject", metavar="ID", help="whose rules (default: the files' person, or everyone)")
    add("--explain", type=count, metavar="TRIAL", help="show which conditions held in this trial")
    add = parser.add_argument_group("published forms").add_argument
    add("--form", choices=["short", "areas", "clusters", "change"], help="(default: short)")
    add(
        "--level",
        choices=["hemisphere", "lobe", "gyrus", "tissue", "cell_type"],
        help="the areas of --form areas or change (default: lobe)",
    )
    add("--per", choices=["class", "prototype"], help="a rule for each (default: class)")
    add("--crisp", action="store_true", default=None, help="intervals, not fuzzy memberships")
    add("--threshold", type=float, metavar="RATE", help="least scaled rate (default: 0.3)")
    add("--before", metavar="MODEL", help="the earlier stage, for --form change")
    add_reading(parser, for_model=True)


def _maps(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("files", nargs="+", metavar="FILE", help="labelled recordings")
    add("--n-bins", type=count, default=12, metavar="N", help="of time (default: 12)")
    add = parser.add_argument_group("for an image").add_argument
    add("--label", metavar="CLASS", help="whose map (default: the first class)")
    add("--band", type=float, nargs=2, metavar="HZ", help="its power (default: the waveform)")
    add("--baseline", action="store_true", help="the change in power from before the event")
    add_reading(parser, for_model=True)


def _stream(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL")
    add("--name", help="the signal's stream (default: the only one)")
    add("--markers", metavar="NAME", help="a marker stream or channel (default: the only stream)")
    add_events(parser, "the model's")
    add(
        "--step", type=float, metavar="S", help="decode a sliding window this often, not at markers"
    )
    add("--duration", type=float, metavar="S", help="end after this much signal (default: Ctrl-C)")
    add("--timeout", type=float, default=5.0, metavar="S", help="how long to wait (default: 5)")
    add("--ch-names", "--channels", nargs="+", metavar="NAME", help="all the stream's, in order")
    add(
        "--scale",
        type=float,
        default=1.0,
        metavar="FACTOR",
        help="from raw counts to the model's unit",
    )
    add("--subject", metavar="ID", help="the person, if the model knows them")
    add("--learn", action="store_true", help="learn each marker's label after predicting it")
    add("--prefiltered", action="store_true", help="the stream has the training files' filters")
    add("--delay", type=float, default=0.0, metavar="S", help="let filters see this far ahead")
    add_adapt(parser)


def _run(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--n-jobs", type=int, default=-1, metavar="N", help="cores to use (default: all)")
    add("--debug", action="store_true", help="show the traceback of an error")
    add("script", metavar="SCRIPT")
    add("arguments", nargs=REMAINDER, metavar="ARG", help="passed on to the script")


@dataclass(frozen=True)
class _Command:
    run: str  # module:function
    summary: str
    add_flags: Callable[[ArgumentParser], None]
    examples: tuple[str, ...]
    output: str | None = None
    suffixes: tuple[str, ...] = ()
    seed: bool = True
    report: bool = False
    script: bool = False  # whether it runs the user's own code, which then owns the output


_COMMANDS = {
    "demo": _Command(
        "explaining:demo",
        "decode simulated EEG, and print held-out accuracy and rules",
        _demo,
        ("", "--report demo.html"),
        report=True,
    ),
    "train": _Command(
        "decoding:train",
        "learn from recordings, and save the model",
        _train,
        (
            f"S001R04.edf S001R08.edf {_CUES} -o model.brainsnn",
            "wrist_folder --sfreq 128 --classic -o wrist.brainsnn",
            "prices_folder --sfreq 1 --regression -o prices.brainsnn",
            "S002R04.edf --continue model.brainsnn -o both.brainsnn",
        ),
        "the model file (default: model.brainsnn)",
    ),
    "predict": _Command(
        "decoding:predict",
        "predict each trial of recordings, with a score if they have labels",
        _predict,
        ("model.brainsnn S001R12.edf", "model.brainsnn S002R08.edf --adapt S002R04.edf -o out.csv"),
        "write the predictions as .csv or .json",
        _TABLES,
        seed=False,
    ),
    "evaluate": _Command(
        "studies:evaluate",
        "score a model on held-out runs or people, beside controls and baselines",
        _evaluate,
        (
            f"recordings {_CUES} --report scores.html",
            "study_folder --subjects files --labels group --report study.html",
            "prices_folder --sfreq 1 --regression",
        ),
        "write the scores as .csv or .json",
        _TABLES,
        report=True,
    ),
    "transfer": _Command(
        "studies:transfer",
        "compare the schemes for learning task after task, or person after person",
        _transfer,
        (
            f"recordings {_CUES} --across person",
            "wrist_folder --sfreq 128 --classic --schemes ImSNN TrSNN --report transfer.html",
        ),
        "write the scores of every stage as .csv or .json",
        _TABLES,
        report=True,
    ),
    "rules": _Command(
        "explaining:rules",
        "print a model's rules, and test them on recordings",
        _rules,
        (
            "model.brainsnn",
            "model.brainsnn S001R12.edf --max-conditions 4 --report rules.html",
            "model.brainsnn --form areas --level gyrus --crisp",
            "both.brainsnn --form change --before model.brainsnn",
        ),
        "write the rules as .txt, .csv or .json",
        (".txt", *_TABLES),
        seed=False,
        report=True,
    ),
    "maps": _Command(
        "mapping:maps",
        "show where, when and in which band the classes of recordings differ",
        _maps,
        (
            "model.brainsnn S001R12.edf",
            "model.brainsnn recordings --label left --band 8 30 -o left.nii.gz",
        ),
        "write the peaks as .csv or .json, or one map as .nii or .nii.gz",
        (*_TABLES, ".nii", ".nii.gz"),
        seed=False,
    ),
    "stream": _Command(
        "streaming:stream",
        "decode a Lab Streaming Layer stream as it comes",
        _stream,
        (
            "model.brainsnn",
            "model.brainsnn --name MyEEG --step 0.25 --json",
            "model.brainsnn --learn -o updated.brainsnn",
        ),
        "where --learn saves the model",
        seed=False,
    ),
    "run": _Command(
        "running:run",
        "run a Brian2 script on the engine, unchanged",
        _run,
        ("network.py", "--n-jobs 1 network.py --its-own-flag"),
        script=True,
    ),
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Leave out the usage, whose many lines would bury the message."""
        if "required" in message and "FILE" in message:
            message += " (name files before flags that take several values, such as --events)"
        self.exit(2, f"{self.prog}: error: {message}\nSee '{self.prog} --help'.\n")


def _examples(lines: list[str]) -> dict[str, Any]:
    text = "\n".join(f"  brainsnn {line}".rstrip() for line in lines)
    return {"epilog": f"examples:\n{text}", "formatter_class": RawDescriptionHelpFormatter}


def build_parser() -> ArgumentParser:
    """The parser. Its result names the function to ``run`` and the command's ``flags``."""
    parser = _Parser(
        prog="brainsnn",
        description="NeuCube on Brian2: a brain-shaped spiking network that learns from EEG.",
        **_examples([f"{name} {command.examples[0]}" for name, command in _COMMANDS.items()]),
    )
    parser.add_argument("--version", action="version", version=f"brainsnn {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        own = commands.add_parser(
            name,
            help=command.summary,
            description=f"{command.summary[0].upper()}{command.summary[1:]}.",
            **_examples([f"{name} {example}" for example in command.examples]),
        )
        command.add_flags(own)
        if not command.script:
            add_common(own, command.seed, command.report, command.output)
        flags = set(own._option_string_actions)
        own.set_defaults(run=command.run, suffixes=command.suffixes, flags=flags)
        own.set_defaults(in_charge=not command.script)
    commands.choices["train"].set_defaults(output="model.brainsnn")
    return parser
