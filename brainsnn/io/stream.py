"""Signals and markers from Lab Streaming Layer, through mne-lsl."""

from __future__ import annotations

import math
import time
import warnings
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any, Protocol, Self, TypeVar

import numpy as np

from ..spelling import option
from ..trials import event_name, list_names
from .events import EventChoice
from .extras import require
from .limits import check_positive

_POLL = 0.02  # seconds to wait for a sample before looking at the markers again
_SEARCH = 1.0  # seconds in which every stream on a network answers
_KEPT = 120.0  # seconds of time stamps, for late markers
_MOST_IGNORED = 10  # markers to mention; some sources never repeat one
_JITTER_MEMORY = 60.0  # seconds


Prediction = TypeVar("Prediction", covariant=True)


class Decoder(Protocol[Prediction]):
    """What a stream feeds, such as a `LiveDecoder`."""

    @property
    def n_samples(self) -> int: ...
    def push(self, chunk: np.ndarray, /) -> Iterable[Prediction]: ...
    def mark(self, sample: int, event: Any, /) -> Iterable[Prediction]: ...
    def skip(self, n_samples: int, /) -> object: ...


class SampleClock:
    """Numbers samples by their time stamps, leaving room for those that were lost."""

    def __init__(self, sfreq: float) -> None:
        self.sfreq = sfreq
        self.n_samples = 0
        self.latest = -math.inf
        self._jitter = 0.0
        self._pieces: deque[tuple[int, np.ndarray]] = deque()

    def add(self, stamps: np.ndarray) -> list[tuple[int, slice]]:
        """Split a chunk at its gaps: the samples lost before each piece, and the piece."""
        before = self.latest if self._pieces else stamps[0] - 1 / self.sfreq
        excess = np.diff(stamps, prepend=before) * self.sfreq - 1
        # Jitter makes steps too short as well as too long, whereas a loss only lengthens them.
        self._jitter *= math.exp(-len(stamps) / self.sfreq / _JITTER_MEMORY)
        self._jitter = max(self._jitter, -excess.min())
        lost = np.where(excess > 0.5 + 3 * self._jitter, np.rint(excess), 0).astype(int)
        starts = np.union1d([0], np.flatnonzero(lost)).tolist()
        pieces = []
        for start, stop in zip(starts, [*starts[1:], len(stamps)], strict=True):
            pieces.append((int(lost[start]), slice(start, stop)))
            self._pieces.append((self.n_samples + int(lost[start]), stamps[start:stop].copy()))
            self.n_samples += int(lost[start]) + stop - start
        self.latest = float(stamps[-1])
        while len(self._pieces) > 1 and self._pieces[1][0] < self.n_samples - _KEPT * self.sfreq:
            self._pieces.popleft()
        return pieces

    def sample_at(self, stamp: float) -> int:
        """The number of the sample at this time, counted on from the last one before it."""
        earlier = (piece for piece in reversed(self._pieces) if piece[1][0] <= stamp)
        first, stamps = next(earlier, self._pieces[0])
        nearest = int(np.abs(stamps - stamp).argmin())
        return first + nearest + round((stamp - stamps[nearest]) * self.sfreq)


class Stream:
    """A connection to one signal and its markers. Use it in a ``with`` block.

    Parameters
    ----------
    name : str, optional
        The signal's stream. By default the only one of type EEG, or else the only signal.
    markers : str or False, optional
        A marker stream, or a channel of the signal that holds event codes. By default the only
        stream that has no regular rate. False takes none.
    timeout : float
        Seconds to wait for a stream to appear, and for its next sample.

    Attributes
    ----------
    name : str
    ch_names : list of str, or None
    sfreq : float
    """

    def __init__(self, name: str | None = None, markers: Any = None, timeout: float = 5.0) -> None:
        check_positive(timeout=timeout)
        self._timeout = timeout
        self._markers = self._marker_row = self._marker_names = None
        self._code = 0.0
        signal, found = _find(name, timeout, signal=True)
        # Markers are joined first where possible, so that none is missed while samples come.
        if markers is None or markers in [info.name for info in found]:
            self._join_markers(markers, found)
        self._signal, info = self._connect(signal)
        self.name, self.sfreq = info.name, info.sfreq
        names = info.get_channel_names()
        self.ch_names = names and [label or f"channel {i + 1}" for i, label in enumerate(names)]
        if self._markers is None and markers in (self.ch_names or ()):
            self._marker_row = self.ch_names.index(markers)
        elif self._markers is None and markers is not False:
            self._join_markers(markers, found)

    def _join_markers(self, name: str | None, found: list[Any]) -> None:
        self._markers, info = self._connect(_find(name, self._timeout, False, found)[0])
        self._marker_names = info.get_channel_names() if info.n_channels > 1 else None

    def _connect(self, info: Any) -> tuple[Any, Any]:
        inlet = _lsl().StreamInlet(info)
        inlet.time_correction(self._timeout)  # only the first estimate takes a while
        inlet.open_stream(self._timeout)
        return inlet, inlet.get_sinfo(self._timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for inlet in (self._signal, self._markers):
            if inlet is not None:
                inlet.close_stream()

    def decode(
        self, live: Decoder[Prediction], events: Any = None, duration: float | None = None
    ) -> Iterator[Prediction]:
        """Feed a new ``live`` decoder for ``duration`` seconds, and yield its predictions.

        ``events`` picks and labels markers as in `read_trials`; a label becomes the ``event`` of
        its prediction. Lost samples give a warning, and a stream that stops a ConnectionError.
        """
        if duration is not None and not duration > 0:
            raise ValueError(f"duration must be a positive number of seconds, not {duration!r}.")
        choice, clock = EventChoice(events), SampleClock(self.sfreq)
        end = math.inf if duration is None else round(duration * self.sfreq)
        waiting: list[tuple[float, Any]] = []
        ignored: set[str] = set()
        heard = time.monotonic()
        while live.n_samples < end:
            try:
                chunk, stamps = self._pull()
                marked = self._marked_in(chunk, stamps) + self._pull_markers()
            except RuntimeError as error:  # mne-lsl's LostError, which is not public
                raise self._stopped(live, "its connection was lost") from error
            for stamp, name in marked:
                if (label := choice.label(name)) is not None:
                    waiting.append((stamp, label))
                elif name not in ignored and len(ignored) < _MOST_IGNORED:
                    ignored.add(name)
                    message = f"The marker {name!r} is not among the events, and is ignored."
                    warnings.warn(message, stacklevel=2)
            if len(stamps):
                heard = time.monotonic()
                for n_lost, piece in clock.add(stamps):
                    if n_lost and live.n_samples < end:
                        live.skip(n_lost)
                    room = max(0, min(end - live.n_samples, len(stamps)))
                    yield from live.push(chunk[:, piece][:, : int(room)])
            elif time.monotonic() - heard > self._timeout:
                raise self._stopped(live, f"no sample came for {self._timeout:g} s")
            due = [marker for marker in waiting if marker[0] <= clock.latest]
            waiting = [marker for marker in waiting if marker[0] > clock.latest]
            for stamp, label in due:
                yield from live.mark(clock.sample_at(stamp), label)

    def _stopped(self, live: Decoder[object], why: str) -> ConnectionError:
        seconds = live.n_samples / self.sfreq
        return ConnectionError(f"The stream {self.name!r} stopped after {seconds:.1f} s: {why}.")

    def _pull(self) -> tuple[np.ndarray, np.ndarray]:
        """Wait for one sample, and take all that came with it. The inlet reuses its arrays."""
        first, stamp = self._signal.pull_chunk(_POLL, max_samples=1)
        rest, stamps = self._signal.pull_chunk(0.0)
        return np.concatenate([first, rest]).T, np.concatenate([stamp, stamps])

    def _marked_in(self, chunk: np.ndarray, stamps: np.ndarray) -> list[tuple[float, str]]:
        """An event starts where the marker channel changes to anything but 0."""
        if self._marker_row is None or not len(stamps):
            return []
        codes = np.nan_to_num(chunk[self._marker_row])
        starts = np.flatnonzero((np.diff(codes, prepend=self._code) != 0) & (codes != 0))
        self._code = codes[-1]
        return [(stamps[i], event_name(codes[i])) for i in starts]

    def _pull_markers(self) -> list[tuple[float, str]]:
        """The new markers, dated by the signal's clock. A number of 0 marks nothing."""
        if self._markers is None:
            return []
        samples, stamps = self._markers.pull_chunk(0.0, max_samples=64)
        if not len(stamps):
            return []
        shift = self._markers.time_correction(self._timeout)
        shift -= self._signal.time_correction(self._timeout)
        marked = []
        for sample, stamp in zip(samples, stamps + shift, strict=True):
            if self._marker_names and not isinstance(sample, list):  # a channel for each event
                marked += [(stamp, self._marker_names[i]) for i in np.flatnonzero(sample)]
            elif sample[0]:
                marked.append((stamp, event_name(sample[0])))
        return marked


def _lsl() -> Any:
    return require("mne_lsl.lsl", "stream", "Streams")


def _find(name: str | None, timeout: float, signal: bool, found: Any = None) -> tuple[Any, list]:
    """The one signal, or the one marker stream, that the user means; and all streams."""
    deadline = time.monotonic() + timeout
    while True:
        found = found or _lsl().resolve_streams(_SEARCH)
        suited = [info for info in found if _is_signal(info) == signal]
        if name is None:
            suited = [info for info in suited if info.stype.lower() == "eeg"] or suited
        else:
            suited = [info for info in suited if info.name == name]
        if len(suited) == 1:
            return suited[0], found
        if suited or time.monotonic() > deadline:
            break
        found = None
    what, which = ("signal", "name") if signal else ("marker stream", "markers")
    what += "" if name is None else f" named {name!r}"
    listed = [f"{s.name!r} ({s.n_channels} channels at {s.sfreq:g} Hz)" for s in found]
    raise ConnectionError(
        f"There is {'more than one' if suited else 'no'} {what}. Streams found: "
        f"{list_names(sorted(listed))}. Start the source, or choose one with {option(which)}."
        + ("" if signal else f" A sliding window, with {option('step')}, needs no markers.")
    )


def _is_signal(info: Any) -> bool:
    return info.sfreq > 0 and info.dtype != "string" and not info.stype.lower().startswith("marker")
