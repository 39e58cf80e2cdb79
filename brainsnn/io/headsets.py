"""What the programs of consumer headsets leave unsaid in their text files."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from .tables import TextTable

_RATE = re.compile(
    r"\bsampl(?:e|ing)(?:[ _]?(?:rate|frequency))?\W*[:=]\W*"
    r"(?:eeg_)?(\d+(?:\.\d+)?)(?![\d.]* ?k)",
    re.IGNORECASE,
)
_UNICORN = ("Fz", "C3", "Cz", "C4", "Pz", "PO7", "Oz", "PO8")
_UNICORN_COLUMNS = [
    *(f"EEG {number}" for number in range(1, 9)),
    *(f"{sensor} {axis}" for sensor in ("Accelerometer", "Gyroscope") for axis in "XYZ"),
    *("Battery Level", "Counter", "Validation Indicator"),
]
_EXG = r"EXG[ _]?Channel[ _]?\d+"
_MUSE = ("TP9", "AF7", "AF8", "TP10")
# BrainFlow's boards by their number of columns: how many are EEG, and the usual rates.
_BRAINFLOW: dict[int, tuple[int, tuple[float, ...]]] = {
    7: (4, (256, 250)),  # Muse 2016, Enophone
    8: (4, (256, 250)),  # Muse 2 and S, BrainBit BLED, Explore
    11: (8, (250, 256)),  # PiEEG, Muse S Athena
    12: (8, (256, 250)),  # Crown, Notion, Explore, BrainBit
    15: (4, (200,)),  # Ganglion
    24: (8, (250, 500, 1000, 2000)),  # Cyton
    25: (4, (1600,)),  # Ganglion over Wi-Fi
    32: (16, (125, 250, 500, 1000)),  # Cyton with Daisy
    35: (32, (512,)),  # FreeEEG32
    131: (128, (256,)),  # FreeEEG128
}


@dataclass(frozen=True)
class Export:
    """What is known of the columns of a table.

    Attributes
    ----------
    names : list of str, or None
    signal : str
        A pattern for the names that can be EEG.
    sfreq : float or None
        The rate that the file states, or that its device always has.
    usual_rates : sequence of float
        The rates that its device can have.
    marker : str or None
        The column of events, where its name does not tell.
    asides : str or None
        A pattern for the events that the device adds by itself.
    validity : str or None
        The column that is 0 where a sample is not real.
    dated : bool
        Whether its time columns can be relied on.
    fixed_names, wired_freely
        As in `Continuous`.
    """

    names: list[str] | None
    signal: str = ".*"
    sfreq: float | None = None
    usual_rates: Sequence[float] = ()
    marker: str | None = None
    asides: str | None = None
    validity: str | None = None
    dated: bool = True
    fixed_names: dict[str, str] = field(default_factory=dict)
    wired_freely: bool = False


def recognise(table: TextTable) -> Export:
    """The export that a table is. Of any other, its header and a rate stated above it are known."""
    stated = _RATE.search(table.preamble)
    sfreq = float(stated[1]) or None if stated else None
    for reader in (_openbci, _emotiv, _mind_monitor, _brainflow, _unicorn):
        if export := reader(table, sfreq):
            return export
    return Export(table.header, sfreq=sfreq)


def _named(names: Sequence[str] | None, pattern: str) -> list[str]:
    return [name for name in names or [] if re.fullmatch(pattern, name, re.IGNORECASE)]


def _numbered(n_channels: int) -> list[str]:
    return [f"EXG Channel {number}" for number in range(n_channels)]


def _openbci(table: TextTable, sfreq: float | None) -> Export | None:
    names = list(table.header or [])
    if not names and "OpenBCI" in table.preamble:  # before version 5
        width = len(table.columns)
        texts = [i for i, column in enumerate(table.columns) if column.dtype.kind == "O"]
        stated = re.search(r"Number of channels\W+(\d+)", table.preamble)
        fitting = [n for n in (4, 8, 16) if n < min([width, *texts])]
        n_channels = int(stated[1]) if stated else max(fitting, default=width - 1)
        names = ["Sample Index", *_numbered(n_channels)][:width]
        names += ["Timestamp" if i in texts else f"Other {i}" for i in range(len(names), width)]
    if not _named(names, _EXG):
        return None
    if [name.lower() for name in names[-3:-1]] == [
        "timestamp",
        "other",
    ]:  # version 5 does not name its markers
        names[-2] = "Marker Channel"
    return Export(names, _EXG, sfreq, _BRAINFLOW[24][1], wired_freely=True)


def _emotiv(table: TextTable, sfreq: float | None) -> Export | None:
    if _named(table.header, r"EEG\.(Counter|AF3)"):
        return Export(table.header, r"EEG\..*", sfreq, (128, 256))
    labels = re.search(r"labels:([^,;\t\n\"]+)", table.preamble)
    if table.header or not labels:
        return None
    if len(names := labels[1].split()) != len(table.columns):
        raise ValueError(
            f"Its first line names {len(names)} columns, but its rows have {len(table.columns)}."
        )
    return Export(names, sfreq=sfreq, dated=False)  # seconds and milliseconds are split up


def _mind_monitor(table: TextTable, sfreq: float | None) -> Export | None:
    if not _named(names := table.header, "RAW[ _]TP9"):
        return None
    marker = next(iter(_named(names, "Elements")), None)
    return Export(names, "(RAW|AUX)[ _].*", sfreq, (256, 220, 500), marker, asides="/muse/.*")


def _unicorn(table: TextTable, sfreq: float | None) -> Export | None:
    names, columns = table.header, table.columns
    if names is None and 17 <= len(columns) <= 19 and all(c.dtype.kind != "O" for c in columns):
        counts = len(columns[15]) > 1 and np.median(np.diff(columns[15])) == 1
        rest = ["DeltaTime", "Trigger"][19 - len(columns) :]
        names = _UNICORN_COLUMNS + rest if counts and np.isin(columns[16], (0, 1)).all() else None
    validity = _named(names, "Validation.*")
    numbered = sorted(_named(names, "EEG[ _]?[1-8]"), key=lambda name: name[-1])
    if not validity or not (len(numbered) == 8 or len(_named(names, "PO[78]")) == 2):
        return None
    fixed = dict(zip(numbered, _UNICORN, strict=False))
    return Export(names, sfreq=sfreq or 250.0, validity=validity[0], fixed_names=fixed)


def _brainflow(table: TextTable, sfreq: float | None) -> Export | None:
    """BrainFlow writes no header, and ends each row with the Unix time and a marker."""
    columns = table.columns
    if table.header or len(columns) < 4 or columns[-2].dtype.kind == "O":
        return None
    if not 1e9 < columns[-2].min() < 1e10:
        return None
    ends = ["Timestamp", "Marker"]
    if len(columns) == 19:
        fixed = dict(zip(_UNICORN_COLUMNS, _UNICORN, strict=False))
        return Export(
            _UNICORN_COLUMNS + ends, sfreq=250.0, validity=_UNICORN_COLUMNS[-1], fixed_names=fixed
        )
    n_between = len(columns) - 3
    if len(columns) not in _BRAINFLOW and n_between > 3:
        names = ["Sample Index", *(f"column {i + 2}" for i in range(n_between)), *ends]
        return Export(names)  # only the user knows which of these are EEG
    n_channels, rates = _BRAINFLOW.get(len(columns), (n_between, ()))
    rate = (len(columns[-2]) - 1) / (np.ptp(columns[-2]) or 1)
    is_muse = len(columns) in (7, 8, 11) and (rate > 253 or _counts_packets(columns[0]))
    if is_muse or (len(columns) == 12 and all((own == own[0]).all() for own in columns[5:9])):
        n_channels = 4
    signal = _numbered(n_channels)
    others = [f"Other {i + 1}" for i in range(n_channels, n_between)]
    return Export(
        ["Sample Index", *signal, *others, *ends],
        _EXG,
        usual_rates=(256,) if is_muse else rates,
        fixed_names=dict(zip(signal, _MUSE, strict=True)) if is_muse else {},
        wired_freely=not is_muse,
    )


def _counts_packets(counter: np.ndarray) -> bool:
    """A Muse sends twelve samples under one number."""
    return bool(0.9 < np.mean(counter[1:] == counter[:-1]) < 0.93)
