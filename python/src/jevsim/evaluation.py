"""Runs a Python function through a suite or the gauntlet."""

import os
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from .command import Settings, StrPath, flags
from .job import Job
from .policy import Policy
from .tables import Evaluation, read_evaluation

if TYPE_CHECKING:
    from distributed import Client


def evaluate(
    policy: Policy,
    suite: StrPath,
    *,
    name: str = "policy",
    seeds: int | None = None,
    draw: int | None = None,
    alone: bool = False,
    out: StrPath | None = None,
    records: Literal["all", "failed", "worst"] = "worst",
    decisions: bool = False,
    latency_ms: int | None = 0,
    jobs: int = 1,
    settings: Settings | None = None,
    client: "Client | None" = None,
    shards: int | None = None,
) -> Evaluation:
    """Evaluates `policy` beside the brains of `suite`, which is `gauntlet`, a bundled suite's name or a file.

    Args:
        name: What the tables and records call the policy.
        seeds: How many seeds to use in place of the suite's, or how many puzzles of each exercise of the gauntlet.
        draw: Which draw of the gauntlet.
        alone: Leaves out the suite's own brains.
        out: A folder that keeps the report, the records and the journal. Runs that it holds are not done again.
        records: Which runs' records `out` keeps.
        decisions: Adds the table of every decision.
        latency_ms: How long each answer counts as, whatever it took. With None it is measured.
        jobs: How many runs are under way at once, each of which calls the policy from a thread of its own.
        settings: Values by their whole keys, as for `--set`.
        client: A Dask client, whose workers then do the runs.
        shards: How many parts the work is split into for those workers.

    Raises:
        ValueError: The suite or an argument was refused.
        JevsimError: The command failed.
        BaseException: Whatever the policy raised, with its traceback.
    """
    if shards is not None and (client is None or shards < 1):
        raise ValueError("shards must be 1 or more, and needs a Dask client")
    arguments = flags(seeds=seeds, draw=draw) + (["--alone"] if alone else [])
    job = Job(policy, os.fspath(suite), name, latency_ms, jobs, dict(settings or {}), arguments)
    with tempfile.TemporaryDirectory(prefix="jevsim-") as temporary:
        folder = Path(temporary, "out") if out is None else Path(out)
        decisions_file = folder / "decisions.jsonl" if decisions else None
        more = flags(out=folder, records=records, decisions=decisions_file)
        if client is not None:
            from .shards import run_shards  # Dask is optional.

            more += [f"--merge={shard}" for shard in run_shards(job, client, shards, Path(temporary))]
        summary, problems = job.run(more)
        return read_evaluation(name, summary, problems, folder, out is not None, decisions_file)
