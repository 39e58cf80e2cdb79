"""Flags that several commands share."""

from __future__ import annotations

import ast
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

READING = (
    *("tmin", "tmax", "sfreq", "marker", "ch_names", "positions"),
    *("l_freq", "h_freq", "notch", "resample", "reject", "preprocessing"),
    *("labels", "participants", "stride", "rename", "event_file", "stream", "task", "session"),
)


def count(text: str) -> int:
    """A whole number from 1."""
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"must be a whole number from 1, not {text!r}")
    return int(text)


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise ArgumentTypeError(f"must be a whole number from 0 to {2**31 - 1}, not {text!r}")
    return int(text)


def _jobs(text: str) -> int:
    if not text.removeprefix("-").isdecimal() or not int(text):
        raise ArgumentTypeError(f"must be a number of cores, or -1 for all, not {text!r}")
    return int(text)


def setting(text: str) -> tuple[str, Any]:
    """NAME=VALUE, where the value is a Python literal or else text."""
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError(f"must be NAME=VALUE, such as cube__weight=0.1, not {text!r}")
    try:
        return name, ast.literal_eval(value.capitalize() if value in _WORDS else value)
    except (ValueError, SyntaxError):
        return name, value


_WORDS = ("true", "false", "none")


class _Renaming(Action):
    """Gathers OLD=NEW into a dict."""

    def __call__(
        self, parser: ArgumentParser, namespace: Namespace, values: Any, flag: str | None = None
    ) -> None:
        pairs = dict(getattr(namespace, self.dest) or {})
        for text in values:
            old, _, new = text.rpartition("=")
            if not (old and new) or pairs.setdefault(old, new) != new:
                parser.error(f"{flag} takes each OLD=NEW once, such as 'EEG 1=Fz', not {text!r}")
        setattr(namespace, self.dest, pairs)


def add_events(parser: Any, default: str) -> None:
    parser.add_argument(
        "--events",
        nargs="+",
        action="extend",
        metavar="EVENT[=LABEL]",
        help=f"the events to take, and their labels (default: {default})",
    )


def add_reading(parser: ArgumentParser, for_model: bool = False) -> None:
    """How files become trials. A model brings its own window."""
    about = "By default as the model's training files were read." if for_model else None
    group = parser.add_argument_group("reading", about)
    add = group.add_argument
    add_events(group, "the model's" if for_model else "all")
    if not for_model:
        add("--tmin", type=float, metavar="S", help="start of a trial after its event (default: 0)")
        add("--tmax", type=float, metavar="S", help="end of a trial; recordings need it")
        add("--ch-names", "--channels", nargs="+", metavar="NAME", help="take only these channels")
        add(
            "--no-positions",
            dest="positions",
            action="store_const",
            const=False,
            help="keep channels that are no electrodes, and use a box-shaped cube",
        )
    add("--positions", metavar="FILE", help="a table of name, x, y, z in mm, or an MNE montage")
    add("--sfreq", type=float, metavar="HZ", help="the sampling rate of files that state none")
    add(
        "--stride", type=float, metavar="S", help="cut all of each event into trials this far apart"
    )
    add("--rename", nargs="+", action=_Renaming, metavar="OLD=NEW", help="new names for channels")
    add("--marker", metavar="NAME", help="the channel, column or stream that holds the events")
    add("--no-marker", dest="marker", action="store_const", const=False, help="ignore all events")
    add("--event-file", nargs="+", metavar="FILE", help="a table or hypnogram for each recording")
    add("--stream", metavar="NAME", help="the signal to take from an XDF file")
    add("--task", nargs="+", metavar="NAME", help="the BIDS tasks to take from a folder")
    add("--session", nargs="+", metavar="NAME", help="the BIDS sessions to take (default: all)")
    add(
        "--subjects",
        nargs="+",
        metavar="ID",
        help="one id, one per file, or 'files' if each file is a person (default: from names)",
    )
    add("--labels", metavar="COLUMN", help="label each person by this column of --participants")
    add("--participants", metavar="FILE", help="a table of people (default: participants.tsv)")
    add("--l-freq", type=float, metavar="HZ", help="high-pass filter")
    add("--h-freq", type=float, metavar="HZ", help="low-pass filter")
    add("--notch", type=float, metavar="HZ", help="notch filter")
    add("--resample", type=float, metavar="HZ", help="a new sampling rate")
    add("--reject", type=float, metavar="SIZE", help="leave out trials whose range exceeds this")
    add("--preprocessing", choices=["papers"], help="the papers' window, filters and rate")


def add_adapt(parser: Any) -> None:
    parser.add_argument(
        "--adapt",
        action="append",
        metavar="FILE",
        help="first align to this recording of a new person or day; its labels are not used",
    )


def add_model(parser: ArgumentParser, regression: bool = True) -> Any:
    """Which model to make. Returns the group, for a command's own additions."""
    group = parser.add_argument_group("model")
    group.add_argument("--classic", action="store_true", help="the published NeuCube")
    if regression:
        group.add_argument("--regression", action="store_true", help="predict numbers, not classes")
    group.add_argument(
        "--no-eyes", action="store_true", help="decode without what eye movements can explain"
    )
    group.add_argument(
        "--set",
        type=setting,
        nargs="+",
        action="extend",
        metavar="NAME=VALUE",
        help="parameters, such as cube__weight=0.1, duration=1.5 or encoder=BSA",
    )
    return group


def add_common(parser: ArgumentParser, seed: bool, report: bool, output: str | None) -> None:
    """Output and running. ``output`` is the help for -o, if the command has it."""
    add = parser.add_argument_group("output and running").add_argument
    if output:
        add("-o", "--output", metavar="FILE", help=output)
    if report:
        add("--report", metavar="FILE.html", help="write one self-contained page")
    add("--overwrite", action="store_true", help="replace output files that exist")
    add("--json", action="store_true", help="print JSON, and nothing else, on stdout")
    if seed:
        add("--seed", type=_seed, default=0, metavar="N", help="for all chance (default: 0)")
    add("--jobs", type=_jobs, default=-1, metavar="N", help="cores to use (default: all)")
    add("--debug", action="store_true", help="show the traceback of an error")
