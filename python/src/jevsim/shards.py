"""Runs an evaluation's shards on a Dask cluster. Journals come back as results, so no disk need be shared."""

import dataclasses
import functools
import tempfile
import uuid
from pathlib import Path

import distributed

from .command import flags
from .job import Job

# With more shards than threads, a slow worker holds up less, and a lost one loses less.
SHARDS_PER_THREAD = 2


def run_shards(job: Job, client: distributed.Client, count: int | None, folder: Path) -> list[Path]:
    """Gives a folder for each shard. Dask runs a shard again if its worker is lost."""
    count = count or SHARDS_PER_THREAD * max(1, sum(client.nthreads().values()))
    suite_file = Path(job.suite)
    suite_text = suite_file.read_bytes() if suite_file.is_file() else None
    if suite_text is not None:
        job = dataclasses.replace(job, suite=str(suite_file.absolute()))
    name = f"jevsim-{uuid.uuid4().hex}"
    cancelled = distributed.Event(name, client)
    task = functools.partial(_run_shard, job, suite_text, name)
    futures = [client.submit(task, f"{k}/{count}", key=f"{name}-{k}") for k in range(1, count + 1)]
    folders = []
    try:
        for future in distributed.as_completed(futures, loop=client.loop):
            folders.append(folder / future.key)
            folders[-1].mkdir()
            for file_name, content in future.result().items():
                (folders[-1] / file_name).write_bytes(content)
    except BaseException:
        # Dask cannot stop a task that has begun, so the tasks watch for this.
        cancelled.set()
        client.cancel(futures)
        raise
    return folders


def _run_shard(job: Job, suite_text: bytes | None, event_name: str, shard: str) -> dict[str, bytes]:
    # Dask clears away a worker's own folder, even after a kill.
    with tempfile.TemporaryDirectory(dir=distributed.get_worker().local_directory) as temporary:
        out = Path(temporary, "out")
        if suite_text is not None and not Path(job.suite).is_file():
            copy = Path(temporary, Path(job.suite).name)
            copy.write_bytes(suite_text)
            job = dataclasses.replace(job, suite=str(copy))
        job.run(flags(shard=shard, out=out), distributed.Event(event_name).is_set)
        return {file.name: file.read_bytes() for pattern in ("runs*.jsonl", "plan.json") for file in out.glob(pattern)}
