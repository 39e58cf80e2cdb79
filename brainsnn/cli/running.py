"""``brainsnn run``: run a Brian2 script on the engine, as Python itself would run it."""

from __future__ import annotations

import runpy
import sys
import traceback
from argparse import Namespace
from pathlib import Path

from .console import Console

_INTERRUPTED = 130


def run(args: Namespace, console: Console) -> None:
    script = Path(args.script)
    if not script.is_file():
        raise FileNotFoundError(f"There is no script {args.script}.")
    import brian2

    from .. import device  # noqa: F401

    brian2.set_device("brainsnn", n_jobs=args.n_jobs)
    sys.argv = [args.script, *args.arguments]
    sys.path.insert(0, str(script.resolve().parent))
    try:
        runpy.run_path(args.script, run_name="__main__")
    except (Exception, KeyboardInterrupt) as error:
        # What goes wrong in the script is the script's to tell, without the frames that led to it.
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != args.script:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        raise SystemExit(_INTERRUPTED if isinstance(error, KeyboardInterrupt) else 1) from None
    if brian2.get_device() is not brian2.all_devices["brainsnn"]:
        console.say(
            "This script chose a device of its own. Remove its set_device to use the engine."
        )
