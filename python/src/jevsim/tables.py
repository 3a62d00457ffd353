"""The result of an evaluation, as pandas tables."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame


@dataclass(frozen=True, eq=False)
class Evaluation:
    passed: bool
    """Whether every run was done and every requirement of the suite was met."""
    problems: str
    """What kept it from passing."""
    verdicts: dict[str, str]
    """How the policy did against each other brain, over all conditions."""
    index: float | None
    """The policy's index in the gauntlet."""
    folder: Path | None
    summary: dict[str, Any] = field(repr=False)
    brains: "DataFrame" = field(repr=False)
    conditions: "DataFrame" = field(repr=False)
    comparisons: "DataFrame" = field(repr=False)
    runs: "DataFrame" = field(repr=False)
    decisions: "DataFrame | None" = field(repr=False)


def read_evaluation(
    name: str, summary: dict[str, Any], problems: str, folder: Path, is_kept: bool, decisions: Path | None
) -> Evaluation:
    # Importing pandas takes longer than many episodes do, and a learner has no use for it.
    import pandas as pd

    brains = [{"brain": brain, **figures} for brain, figures in summary["brains"].items()]
    conditions = [
        {"condition": condition["name"], "brain": brain, **figures}
        for condition in summary["conditions"]
        for brain, figures in condition["brains"].items()
    ]
    return Evaluation(
        passed=not problems,
        problems=problems,
        verdicts={pair["against"]: pair["verdict"] for pair in summary["comparisons"] if pair["brain"] == name},
        index=summary["brains"][name].get("index"),
        folder=folder if is_kept else None,
        summary=summary,
        brains=pd.json_normalize(brains).set_index("brain"),
        conditions=pd.json_normalize(conditions).set_index(["condition", "brain"]),
        comparisons=pd.json_normalize(summary["comparisons"]),
        runs=pd.read_csv(
            folder / "runs.csv", dtype={"brain": str, "map": str, "digest": str}, keep_default_na=False, na_values=[""]
        ),
        decisions=pd.read_json(decisions, lines=True) if decisions else None,
    )
