"""What a command prints: its result on stdout, and all else on stderr."""

from __future__ import annotations

import json
import os
import sys
import threading
import warnings
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

from ..plain import as_plain


class Console:
    """The output of one command. Notes are said once, and kept for its JSON and its report."""

    def __init__(self, args: Namespace) -> None:
        self.notes: list[str] = []
        self.keep_notes = True
        self._args, self._stdout = args, sys.stdout

    @contextmanager
    def in_charge(self) -> Iterator[None]:
        """Turn warnings into notes, and keep libraries from printing among the results."""
        import brian2  # noqa: F401  (it takes over warnings as it loads, so it must come first)

        with warnings.catch_warnings(), self._own_stdout(), redirect_stdout(sys.stderr):
            warnings.showwarning = lambda message, *_, **__: self.note(str(message))
            # Unlike the default, this remembers no message, which matters in a long stream.
            warnings.filterwarnings("always", category=UserWarning, module="brainsnn")
            warnings.simplefilter("ignore", DeprecationWarning)
            yield

    @contextmanager
    def _own_stdout(self) -> Iterator[None]:
        """Send to stderr also what compiled libraries and worker processes print."""
        encoding = self._stdout.encoding
        if sys.stdout is not sys.__stdout__:  # a caller in Python has redirected it
            yield
            return
        with os.fdopen(os.dup(1), "w", encoding=encoding, errors="backslashreplace") as own:
            os.dup2(2, 1)
            self._stdout = own
            try:
                yield
            finally:
                os.dup2(own.fileno(), 1)

    def say(self, text: str) -> None:
        """Tell the user something that is not the result."""
        print(text, file=sys.stderr, flush=True)

    def note(self, text: str) -> None:
        """Say something that bears on the result."""
        if text not in self.notes:
            self.say(f"Note: {text}")
            self.notes += [text] * self.keep_notes

    def error(self, error: BaseException) -> None:
        """Report a user's mistake."""
        text = str(error) or type(error).__name__
        if isinstance(error, OSError) and error.strerror and error.filename:
            text = f"{error.filename}: {error.strerror}."
        self.say(f"brainsnn {self._args.command}: error: {text}")

    def line(self, text: str, data: dict[str, Any], indent: int | None = None) -> None:
        """Print a result at once: ``text``, or with --json ``data``."""
        if self._args.json:
            text = json.dumps(as_plain(data), indent=indent, default=str)
        print(text, file=self._stdout, flush=True)

    def result(self, parts: list[str | None], data: dict[str, Any]) -> None:
        """Print the whole result of a command: its paragraphs, or one JSON object."""
        self.line("\n\n".join(filter(None, parts)), data | {"notes": self.notes}, indent=1)

    @contextmanager
    def working(self, task: str) -> Iterator[None]:
        """On a terminal, show the time that a task of unknown length has taken."""
        from tqdm import tqdm

        done = threading.Event()
        with tqdm(desc=task, bar_format="{desc} [{elapsed}]", leave=False, disable=None) as bar:

            def tick() -> None:
                while not done.wait(1):
                    bar.refresh()

            ticker = threading.Thread(target=tick, daemon=True)
            ticker.start()
            try:
                yield
            finally:
                done.set()
                ticker.join()
