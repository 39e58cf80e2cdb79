"""What the head model gives: places of planted dipoles, and one model for smaller caps.

planted: dipoles in real EEG, found by the first condition of a rule, and by MNE's LCMV and eLORETA
with the same template head. Those two are told the time or the band of the source; the rule is not.
caps: a 64-channel model of other people on a new person's smaller cap, against retraining.
rules: rules of 12 conditions against their network.
"""

import sys
import warnings

import mne
import numpy as np
from recordings import DATA, left_or_right, options, print_table

from brainsnn import NeuCubeClassifier
from brainsnn.evaluation.baselines import band_pass
from brainsnn.rules import short_rules
from brainsnn.space import canonical_names, match_channels, template_head

sys.path.append(str(DATA.parent / "reference"))

CAPS = {
    19: "Fp1 Fp2 F7 F3 Fz F4 F8 T7 C3 Cz C4 T8 P7 P3 Pz P4 P8 O1 O2",
    14: "AF3 F7 F3 FC5 T7 P7 O1 O2 P8 T8 FC6 F4 F8 AF4",
    10: "F3 F4 FC3 FC4 C3 Cz C4 CP3 CP4 Pz",
}


def forward_of(cap, info):
    """An MNE forward solution that holds the template's lead field."""
    head = template_head()
    points = head.sources / 1000
    grid = {"rr": points, "nn": np.tile([0.0, 0, 1], (len(points), 1))}
    space, sphere = mne.setup_volume_source_space(pos=grid), mne.make_sphere_model((0, 0, 0), 0.2)
    forward = mne.make_forward_solution(info, None, space, sphere, meg=False)
    gains = head.lead_field(cap.modes).swapaxes(0, 1).reshape(len(cap.modes), -1).astype(float)
    forward["sol"]["data"] = forward["_orig_sol"] = gains
    return forward


def by_mne(X, y, is_wave, info, forward):
    """The sources with the greatest contrast, by LCMV and by eLORETA."""
    X = X - X.mean(axis=2, keepdims=True) if is_wave else band_pass(X, 160, (17, 23))
    every = mne.EpochsArray(1e-6 * X, info).set_eeg_reference(projection=True)
    noise, signal = (mne.compute_covariance(every[y == label]) for label in (0, 1))
    beamformer = mne.beamformer.make_lcmv(
        every.info, forward, mne.compute_covariance(every), noise_cov=noise, pick_ori="max-power",
        reduce_rank=False,
    )  # fmt: skip
    inverse = mne.minimum_norm.make_inverse_operator(every.info, forward, noise, depth=None)
    if is_wave:
        wave = mne.combine_evoked([every[y == label].average() for label in (1, 0)], [1, -1])
        lcmv = mne.beamformer.apply_lcmv(wave.crop(0.64, 0.76), beamformer)
        loreta = mne.minimum_norm.apply_inverse(wave, inverse, method="eLORETA")
        return [np.abs(own.data.mean(axis=1)).argmax() for own in (lcmv, loreta)]
    lcmv = [mne.beamformer.apply_lcmv_cov(own, beamformer).data for own in (signal, noise)]
    loreta = [
        mne.minimum_norm.apply_inverse_cov(own, every.info, inverse, method="eLORETA").data
        for own in (signal, noise)
    ]
    return [(lcmv[0] / lcmv[1]).argmax(), (loreta[0] - loreta[1]).argmax()]


def planted(args):
    from planted import cases, load

    mne.set_log_level("error")
    people = [load(path) for path in sorted(args.data.glob("eegmmidb/epochs/*.npz"))]
    names, errors, covered, forward = canonical_names(people[0]["ch_names"]), [], [], None
    info = mne.create_info(names, 160, "eeg").set_montage("easycap-M1", on_missing="ignore")
    for channel, place in zip(
        info["chs"], np.random.default_rng(0).normal(size=(64, 3)), strict=True
    ):
        channel["loc"][:3] = 0.2 * place / np.linalg.norm(place)  # the lead field is replaced
    for case, (X, y, place) in enumerate(cases(people, 24)):
        model = NeuCubeClassifier(names, 160.0, random_state=0).fit(X, y)
        lead = short_rules(model.frozen_for(), 3, resample=False)[1].conditions[0]
        forward = forward or forward_of(model.window_.cap, info)
        found = [lead.centre, *template_head().sources[by_mne(X, y, case % 2, info, forward)]]
        errors.append(np.linalg.norm(np.array(found) - place, axis=1))
        covered.append(errors[-1][0] <= lead.radius)
    rows = [
        [name, f"{np.median(own):.1f}", f"{np.mean(own <= 20):.0%}", "–"]
        for name, own in zip(["A rule", "LCMV", "eLORETA"], np.transpose(errors), strict=True)
    ]
    rows[0][-1] = f"{np.mean(covered):.0%}"
    header = ["Method", "Median error, mm", "Within 20 mm", "Within its radius"]
    print_table("24 dipoles planted in real EEG", header, rows)


def versions(args):
    trials = left_or_right(args)
    yield "Unfiltered", trials
    trials.X = band_pass(trials.X, trials.sfreq)
    yield "8–30 Hz", trials


def new_people(trials):
    """Two thirds of the people, and for each of the rest their first run and their others."""
    for group in range(3):
        own = [trials[trials.subjects == p] for p in np.unique(trials.subjects) if p % 3 == group]
        split = [(t[t.runs == t.runs.min()], t[t.runs > t.runs.min()]) for t in own]
        yield trials[trials.subjects % 3 != group], split


def on(trials, cap):
    picks = match_channels(cap.split(), trials.ch_names)
    return type(trials)(
        trials.X[:, picks], trials.y, cap.split(), sfreq=trials.sfreq, subjects=trials.subjects
    )


def caps(args):
    rows = []
    for name, trials in versions(args):
        scores = {size: [] for size in CAPS}
        for train, tests in new_people(trials):
            whole = NeuCubeClassifier(random_state=0).fit(train)
            for size, cap in CAPS.items():
                both = whole, NeuCubeClassifier(random_state=0).fit(on(train, cap))
                for first, rest in tests:
                    scores[size].append(
                        [m.adapt(on(first, cap)).score(on(rest, cap)) for m in both]
                    )
        rows += [[name, size, *np.mean(own, axis=0).tolist()] for size, own in scores.items()]
    header = ["Hands", "Channels", "Model of 64", "Retrained"]
    print_table("Accuracy for a new person with a smaller cap", header, rows)


def rules(args):
    rows = []
    for name, trials in versions(args):
        within, across = [], []
        for train, tests in new_people(trials):
            model = NeuCubeClassifier(random_state=0).fit(train)
            for first, rest in tests:
                across.append(_both(model.adapt(first), rest))
                within.append(_both(NeuCubeClassifier(random_state=0).fit(rest), first))
        for protocol, own in (("Within a person", within), ("A new person", across)):
            rows.append([name, protocol, *np.mean(own, axis=0).tolist()])
    header = ["Hands", "Protocol", "Network", "Rules"]
    print_table("Accuracy of rules of at most 12 conditions", header, rows)


def _both(model, test):
    rules = short_rules(model.frozen_for(), resample=False)
    return model.score(test), np.mean(rules.predict(test.X) == test.y)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (planted, caps, rules)}
    args = options(__doc__, list(parts)).parse_args()
    warnings.simplefilter("ignore")
    for name in args.parts:
        parts[name](args)
