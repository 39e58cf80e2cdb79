"""What a channel or column holds, as far as its name tells."""

from __future__ import annotations

import re

from .sources import MARKERS, TIMES

MARKER = re.compile(
    r"(eeg\.)?(marker|event|trig(ger)?|stim(ulus)?|label|class|annotation)s?"
    r"([ _]?(\d+|id|code|value(int)?|channel|hardware))?",
    re.IGNORECASE,
)
TIME = re.compile(
    r"(?!delta|reaction|response)(\w+[ _]|original)?time[ _]?(stamp)?s?"
    r"([ _]*[(\[]?(m?s|sec|seconds|formatted)[)\]]?)?|t",
    re.IGNORECASE,
)
COUNTER = re.compile(r"(eeg\.|sample[ _]?|package[ _]?)?(index|num(ber)?|counter)|samples?", re.I)
_BODY = re.compile(r"EOG|ECG|EKG|EMG", re.IGNORECASE)
_DEVICE = re.compile(
    r"batt(ery)?(?![a-z])|batterypercent|counter|accel|(?<![a-z])acc[\W_]?[xyz\d]|gyro|magnetom"
    r"|validation|interpolated|raw_?cq|^(cq|eq|hsi)[._]|^sync$|^marker_?(index|type)|delta ?time",
    re.IGNORECASE,
)


def not_signal(name: str) -> str | None:
    """Why a channel of this name is no EEG; None if it may be."""
    if organ := _BODY.search(name):
        return f"not EEG ({organ[0].lower()})"
    if TIME.fullmatch(name) or COUNTER.fullmatch(name):
        return TIMES
    if MARKER.fullmatch(name):
        return MARKERS
    return "not EEG (state of the device)" if _DEVICE.search(name) else None
