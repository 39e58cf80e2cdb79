"""Notice files that are cut short or have gaps, which MNE reads as far as they go."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import mne

from . import edf

# Marker types that the amplifier writes, so that data must exist where they are.
_RECORDED = ("Stimulus", "Response", "SyncStatus", "New Segment")


def cut_short(detail: str) -> ValueError:
    """The error for a truncated file."""
    return ValueError(f"The file is truncated: {detail}. Copy or export it again.")


def check_start(path: Path) -> None:
    """Refuse a file that ends before MNE could open it."""
    size = path.stat().st_size
    if path.is_file() and not size:
        raise cut_short("it is empty")
    if path.suffix.lower() in edf.SUFFIXES:
        with path.open("rb") as file:
            head = file.read(256)
        needed = int(head[184:192]) if head[184:192].strip().isdigit() else 256
        if head[:8] in (b"0       ", b"\xffBIOSEMI") and size < needed:
            raise cut_short("it ends within its header")


def check_complete(path: Path, raw: Any) -> None:
    """Compare what MNE found with what the file's header promises."""
    if header := edf.read_header(path):
        _check_edf(path, header, raw.n_times / raw.info["sfreq"], raw.info["sfreq"])
    elif path.suffix.lower() == ".vhdr":
        _check_brainvision(path, raw)
    elif (data := Path(raw.filenames[0])).suffix.lower() == ".fdt":
        held = data.stat().st_size // (4 * len(raw.ch_names))
        if held < raw.n_times:
            raise cut_short(f"its header promises {raw.n_times} samples, {data.name} holds {held}")


def _check_edf(path: Path, header: edf.Header, seconds: float, sfreq: float) -> None:
    duration = header.duration
    if (promised := header.n_records * duration) > seconds + 1 / sfreq:
        raise cut_short(f"its header promises {promised:g} s, it holds {seconds:g} s")
    if not header.may_have_gaps or True not in header.is_annotation:
        return
    # A file that may have gaps dates each record, at the start of its annotation channel.
    sizes = [(3 if path.suffix.lower() == ".bdf" else 2) * n for n in header.samples]
    offset = 256 * (len(sizes) + 1) + sum(sizes[: header.is_annotation.index(True)])
    starts = []
    with path.open("rb") as file:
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
