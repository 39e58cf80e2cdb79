"""Notice files that are cut short or have gaps, which MNE reads as far as they go."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import mne

# Marker types that the amplifier writes, so that data must exist where they are.
_RECORDED = ("Stimulus", "Response", "SyncStatus", "New Segment")


def cut_short(detail: str) -> ValueError:
    """The error for a truncated file."""
    return ValueError(f"The file is truncated: {detail}. Copy or export it again.")


def check_complete(path: Path, raw: Any) -> None:
    """Compare what MNE found with what the file's header promises."""
    suffix = path.suffix.lower()
    if suffix in (".edf", ".bdf"):
        _check_edf(path, raw.n_times / raw.info["sfreq"], raw.info["sfreq"])
    elif suffix == ".vhdr":
        _check_brainvision(path, raw)


def _check_edf(path: Path, seconds: float, sfreq: float) -> None:
    with path.open("rb") as file:
        header = file.read(256).replace(b"\0", b" ")
        n_records, duration = int(header[236:244]), float(header[244:252])
        if n_records * duration > seconds + 1 / sfreq:  # -1 records means unknown
            raise cut_short(
                f"its header promises {n_records * duration:g} s, it holds {seconds:g} s"
            )
        if header[195:197] != b"+D":
            return
        # A file that may have gaps dates each record, at the start of its annotation channel.
        n_signals, width = int(header[252:256]), 3 if path.suffix.lower() == ".bdf" else 2
        fields = file.read(256 * n_signals)
        sizes = [width * int(fields[216 * n_signals + 8 * i :][:8]) for i in range(n_signals)]
        offset = file.tell() + sum(sizes[: fields.find(b"DF Annotations") // 16])
        starts = []
        for record in (0, round(seconds / duration) - 1):
            file.seek(offset + record * sum(sizes))
            starts.append(float(file.read(32).partition(b"\x14")[0]))
    if (missing := starts[1] - starts[0] + duration - seconds) > 1 / sfreq:
        raise ValueError(
            f"The recording is discontinuous (EDF+D), with {missing:g} s of gaps, so its events "
            "would fall on the wrong samples. Export each part as a continuous file."
        )


def _check_brainvision(path: Path, raw: Any) -> None:
    text = path.read_text(encoding="latin-1")
    header = {key: value.strip() for key, value in re.findall(r"^(\w+)=(.*)$", text, re.M)}
    if (promised := int(header.get("DataPoints") or 0)) > raw.n_times:
        raise cut_short(f"its header promises {promised} samples, the data hold {raw.n_times}")
    frame = len(raw.ch_names) * (2 if "16" in header.get("BinaryFormat", "") else 4)
    if header.get("DataFormat") == "BINARY" and Path(raw.filenames[0]).stat().st_size % frame:
        raise cut_short("the data end in the middle of a sample")
    markers = path.parent / header.get("MarkerFile", "")
    if markers.is_file():
        seconds = raw.n_times / raw.info["sfreq"]
        for marker in mne.read_annotations(markers, raw.info["sfreq"]):
            if marker["description"].startswith(_RECORDED) and marker["onset"] > seconds:
                raise cut_short(f"the data end at {seconds:g} s, before the last markers")
