"""``brainsnn maps``."""

from __future__ import annotations

import gzip
from argparse import Namespace

import numpy as np

from ..files import atomic_write
from ..io import write_table
from ..io.caps import for_model
from ..scoring.labels import class_numbers
from ..sources import Maps
from . import inputs
from .console import Console
from .explaining import classifier_in

_UNTESTED = (
    "These are the greatest differences of each kind, and are not tested. Power is in percent of "
    "the other classes', a wave in standard deviations, and places in Talairach mm."
)


def maps(args: Namespace, console: Console) -> None:
    as_image = (args.output or "").lower().endswith((".nii", ".nii.gz"))
    if not as_image and (args.label or args.band or args.baseline):
        raise ValueError("--label, --band and --baseline choose an image: give -o FILE.nii.gz.")
    model = classifier_in(args.model, args)
    trials = inputs.read(args, console, model)
    with console.working("Mapping"):
        found = model.maps(for_model(trials), n_bins=args.n_bins)
    table = found.to_frame()
    if as_image:
        _write_image(found, args)
    elif args.output:
        write_table(table, args.output, args.overwrite)
    # Of two classes, each is the other's opposite.
    rows = table[table["class"] == found.classes[0]] if len(found.classes) == 2 else table
    greatest = rows["difference"].abs().groupby([rows["class"], rows["kind"]], sort=False).idxmax()
    shown = rows.loc[greatest].dropna(axis=1, how="all")
    text = shown.to_string(index=False, float_format="{:.3g}".format, na_rep="-")
    wrote = args.output and f"Wrote {args.output}."
    console.result([text, _UNTESTED, wrote], {"peaks": table, "trials": inputs.facts(trials)})


def _write_image(found: Maps, args: Namespace) -> None:
    number = class_numbers([args.label], found.classes)[0] if args.label else 0
    label = args.label if number < 0 else np.asarray(found.classes)[number].item()
    data = found.to_nifti(label, band=args.band, baseline=args.baseline).to_bytes()
    with atomic_write(args.output, args.overwrite) as temporary:
        temporary.write_bytes(gzip.compress(data) if args.output.lower().endswith(".gz") else data)
