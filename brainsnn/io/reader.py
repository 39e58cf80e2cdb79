"""From one file to its trials."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ..space.names import standard_sites
from ..spelling import option
from ..trials import Trials, check_signals, list_names
from .bids import entity
from .channels import Channels, choose_channels, has_channels, rename_channels
from .combining import same_rate
from .epoching import crop, cut
from .events import EventChoice
from .formats import may_hold_any_signal, open_source
from .limits import check_positive
from .paths import subject_in_name
from .preprocessing import Preprocessing
from .sources import Continuous, Expected, Request, Source
from .timeline import NoEventsError, TrialWindow


@dataclass
class Reader:
    """The options of one call of `read_trials`, applied to one file at a time."""

    choice: EventChoice
    window: TrialWindow
    request: Request
    ch_names: list[str] | None
    rename: dict[str, str]
    positions: Any
    preprocessing: Preprocessing
    expected: Expected | None = None

    def at_rate(self, sfreq: float | None) -> Reader:
        """For a second reading at another rate, whose events are not counted again."""
        resampling = replace(self.preprocessing, resample=sfreq)
        return replace(self, choice=EventChoice(self.choice.labels), preprocessing=resampling)

    def read(self, item: Any, event_file: Any, subject: Any, stem: str | None) -> Trials:
        """The trials of a file, of the person ``subject``, else its own, else ``stem``."""
        source = open_source(item, self.request, event_file)
        self._settle_rate(source)
        preprocessing = self.preprocessing
        if self.expected and not same_rate(source.sfreq, self.expected.sfreq):
            preprocessing = replace(preprocessing, resample=self.expected.sfreq)
        source, channels = self._channels(source, is_eeg=not may_hold_any_signal(item))
        options = channels.indices, self.choice, self.window, preprocessing
        if isinstance(source, Continuous):
            try:
                trials = cut(source, *options)
            except NoEventsError:
                raise ValueError(self._no_events(source, event_file)) from None
        else:
            trials = crop(source, *options)
        if subject is None and trials.subjects is None:
            subject = subject_in_name(item) or stem
        session = entity(item, "ses")
        return replace(
            trials,
            X=check_signals(trials.X, channels.names),
            ch_names=channels.names,
            positions=channels.positions,
            own_positions=channels.own_positions,
            dropped=channels.dropped,
            subjects=trials.subjects if subject is None else np.full(len(trials), subject),
            sessions=trials.sessions if session is None else np.full(len(trials), session),
            montage=None,
        )

    def _channels(self, source: Source, is_eeg: bool) -> tuple[Source, Channels]:
        wanted, positions = self.ch_names, self.positions
        usual = self.expected.ch_names if self.expected and not wanted else None
        placed = positions if isinstance(positions, Mapping) else ()
        source = rename_channels(source, self.rename, [*(wanted or usual or ()), *map(str, placed)])
        if usual and has_channels(source, usual):
            wanted = usual
        elif usual and positions is False and all(standard_sites(usual)):
            positions = None  # another cap, whose electrodes need places of their own
        return source, choose_channels(source, wanted, positions, is_eeg)

    def _settle_rate(self, source: Source) -> None:
        check_positive(sfreq=source.sfreq)
        sfreq, resample = self.request.sfreq, self.preprocessing.resample
        if source.sfreq is None:
            source.sfreq = float(sfreq) if sfreq else self.request.usual_sfreq
        elif sfreq and not any(same_rate(sfreq, rate) for rate in (source.sfreq, resample)):
            fix = "" if resample else f" Convert it with {option('resample', sfreq)}."
            raise ValueError(
                f"Its sampling rate is {source.sfreq:g} Hz, but {sfreq:g} Hz is expected.{fix}"
            )

    def _no_events(self, source: Continuous, event_file: Any) -> str:
        """Where events were looked for, and the ways on that the user has not tried."""
        marker, ways = self.request.marker, []
        found = "no annotation, marker column, stimulus channel or events.tsv marks any"
        if marker is False:
            found = f"{option('marker', False)} ignores them"
        elif event_file is not None or marker:
            found = f"{repr(marker) if marker else 'the file of events'} marks none"
        else:
            others = list_names(source.ch_names[-6:])
            ways.append(f"name a channel that holds them ({others}, ...) with {option('marker')}")
        if event_file is None and marker is not False:
            ways.append(f"give a file of them with {option('event_file')}")
        if self.window.stride is None and self.choice.labels is None:
            ways.append(f"cut it all into windows with {option('stride')}")
        return f"It has no events: {found}." + (f" You can {', or '.join(ways)}." if ways else "")
