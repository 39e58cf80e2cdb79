"""Bytes as text."""

from __future__ import annotations

from pathlib import Path

from .limits import MAX_TEXT_BYTES


def decode(data: bytes) -> str:
    """Text as its byte-order mark says, else as UTF-8 or Windows-1252."""
    from bs4 import UnicodeDammit

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def read_text(path: Path) -> str:
    """The text of a file, with a line feed at the end of each line."""
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ValueError(f"{path.name} is above the limit of {MAX_TEXT_BYTES:,} bytes for text.")
    text = decode(path.read_bytes())
    if "\0" in text[:1000]:
        raise ValueError(f"{path.name} is not text. Save it as 'CSV UTF-8'.")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
