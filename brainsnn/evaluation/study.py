"""What `transfer_study` returns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..estimators import NeuCubeClassifier
from ..plain import as_plain

BASELINE = "Baseline"
FIXED_CUBE = "Fixed cube"


@dataclass(frozen=True, eq=False, repr=False)
class TransferStudy:
    """The schemes' results, stage by stage. Stages count from 1 and repeats from 0.

    Attributes
    ----------
    across : {"task", "person"}
    tasks : list
        The class or person that each stage brought.
    metric : {"accuracy", "balanced accuracy"}
        What the ``accuracy`` of the summary is. Across tasks, it is the mean of the classes' own.
    divided : str or None
        "runs" or "stretches of time" if a class had only one, which both halves had to share.
    scores : DataFrame
        ``scheme``, ``repeat``, ``stage``, ``task``, ``accuracy`` and ``f_score``, for each task
        learned so far. Baseline learns them all at once: afresh at each stage across tasks, and
        only at the last across people.
    summary : DataFrame
        For each ``scheme``, means over repeats: final ``accuracy`` (with ``accuracy_sd``) and
        ``f_score``; ``forgetting``, an earlier task's best accuracy less its last; and
        ``forward_transfer``. Across people, that is the accuracy above chance on a person before
        any of their labels are learned. Across tasks, where an unseen class cannot be predicted, it
        is the F-score on a class just learned less that of Baseline at the same stage.
    sizes : DataFrame
        ``scheme``, ``repeat``, ``stage``, and each of these ``_before`` and ``_after`` pruning or
        aggregation: ``cube_connections`` (those that differ from what pruning sets them to),
        ``output_connections`` and ``output_neurons``.
    confusion : DataFrame
        ``scheme``, ``true``, ``predicted`` and ``count``, after the last stage, over all repeats.
    parameters : DataFrame
        ``scheme``, ``repeat``, and a column for each of the papers' parameters in use.
    snapshots : dict
        ``snapshots[scheme][stage]`` is the fitted model of the first repeat.
    """

    across: str
    tasks: list
    metric: str
    divided: str | None
    scores: pd.DataFrame
    summary: pd.DataFrame
    sizes: pd.DataFrame
    confusion: pd.DataFrame
    parameters: pd.DataFrame
    snapshots: dict[str, dict[int, NeuCubeClassifier]]

    @property
    def chance(self) -> float:
        """The accuracy of guessing, after the last stage."""
        return 1 / self.confusion["true"].nunique()

    def confusion_matrix(self, scheme: str) -> pd.DataFrame:
        """One scheme's counts, true classes in rows and predicted ones in columns."""
        if scheme not in self.snapshots:
            raise ValueError(f"scheme must be one of {', '.join(self.snapshots)}, not {scheme!r}.")
        own = self.confusion[self.confusion["scheme"] == scheme]
        return own.pivot(index="true", columns="predicted", values="count")

    def to_dict(self) -> dict[str, Any]:
        """Everything but the snapshots, in types that JSON takes."""
        return as_plain({name: value for name, value in vars(self).items() if name != "snapshots"})

    def __repr__(self) -> str:
        title = f"{self.across.capitalize()} after {self.across}: {', '.join(map(str, self.tasks))}"
        table = self.summary.to_string(index=False, float_format="{:.3f}".format, na_rep="-")
        notes = [f"Scores are held-out {self.metric}.", *self.doubts()]
        return "\n".join([title, table, *notes])

    def doubts(self) -> list[str]:
        """What a reader of the scores alone must not miss."""
        if self.divided is None:
            return []
        return [
            f"There are too few {self.divided} of each class to hold out whole ones, so drift "
            "alone can give these scores."
        ]


def summarise(scores: pd.DataFrame, across: str, forward: pd.Series | None = None) -> pd.DataFrame:
    """`TransferStudy.summary` from its scores and, across people, the forward transfer."""
    keys, last = ["scheme", "repeat", "task"], scores["stage"].max()
    final = scores[scores["stage"] == last].set_index(keys)
    # With one class learned, every answer is right, which is nothing to forget.
    earlier = scores[scores["stage"].between(2 if across == "task" else 1, last - 1)]
    forgetting = earlier.groupby(keys)["accuracy"].max() - final["accuracy"]
    if forward is None:
        new = scores[scores["stage"] > 1].groupby(["scheme", "repeat", "stage"]).tail(1)
        joint = new[new["scheme"] == BASELINE].set_index(["repeat", "stage"])["f_score"]
        new = new.join(joint.rename("joint"), on=["repeat", "stage"])
        forward = (new["f_score"] - new["joint"]).groupby(new["scheme"]).mean()
    repeats = final.groupby(["scheme", "repeat"])[["accuracy", "f_score"]].mean().groupby("scheme")
    summary = pd.DataFrame(
        {
            "accuracy": repeats["accuracy"].mean(),
            "accuracy_sd": repeats["accuracy"].std(),
            "f_score": repeats["f_score"].mean(),
            "forgetting": forgetting.groupby("scheme").mean(),
            "forward_transfer": forward.where(forward.index != BASELINE, np.nan),
        }
    )
    return summary.reindex(pd.Index(scores["scheme"].unique(), name="scheme")).reset_index()
