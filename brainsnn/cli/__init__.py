"""The ``brainsnn`` command. It parses and prints; nothing heavy loads until a command runs."""

from __future__ import annotations

import gc
import os
import traceback
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from importlib import import_module
from pathlib import Path

from ..files import check_output
from ..spelling import using_flags
from .console import Console
from .parser import build_parser

_MISTAKE, _FAULT, _INTERRUPTED, _CLOSED_PIPE = 1, 70, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code."""
    parser = build_parser()
    args = parser.parse_args(argv)
    console = Console(args)
    # Every exception ends here, or Brian2's own hook would print it as a fault of Brian2.
    try:
        with using_flags(args.flags), ExitStack() as stack:
            _check_outputs(args)
            module, function = args.run.split(":")
            with _kept_for_good() if argv is None else nullcontext():
                if args.in_charge:
                    stack.enter_context(console.in_charge())
                run = getattr(import_module(f"{__name__}.{module}"), function)
            run(args, console)
    except BrokenPipeError:
        return _CLOSED_PIPE
    except KeyboardInterrupt:
        console.say("Interrupted.")
        return _INTERRUPTED
    except (ValueError, TypeError, OSError, ImportError, MemoryError) as error:
        if args.debug:
            traceback.print_exc()
        console.error(error)
        return _MISTAKE
    except Exception:
        traceback.print_exc()
        console.say("This is a fault in brainsnn. Please report it with the lines above.")
        return _FAULT
    return 0


@contextmanager
def _kept_for_good() -> Iterator[None]:
    """Hide what is made here from the garbage collector, for as long as the process lives.

    Searching the libraries' objects, as they load and at exit, is a quarter of a short command.
    """
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _check_outputs(args: Namespace) -> None:
    """Fail before any work if a result could not be written, or would replace a recording."""
    listed = ("files", "adapt", "event_file")
    inputs = [path for name in listed for path in getattr(args, name, None) or []]
    inputs += filter(None, [getattr(args, "participants", None)])
    if args.suffixes:  # only a model may take the place of a model
        inputs += filter(None, [getattr(args, "model", None)])
    taken = {Path(path).expanduser().resolve() for path in inputs}
    for name, suffixes in (("output", args.suffixes), ("report", (".html", ".htm"))):
        if (given := getattr(args, name, None)) is None:
            continue
        path = Path(given).expanduser().resolve()
        if path in taken or (path.exists() and any(path.match(str(own)) for own in taken)):
            raise ValueError(f"{given} is also an input. Choose another name for --{name}.")
        if suffixes and not given.lower().endswith(suffixes):
            raise ValueError(f"--{name} must end in {' or '.join(suffixes)}, but is {given!r}.")
        check_output(given, args.overwrite)
        if not os.access(path.parent, os.W_OK):
            raise PermissionError(f"Cannot write {given}: the folder {path.parent} is read-only.")
