import json
import os
import signal
import traceback
from pathlib import Path

import psutil
import pytest
from conftest import commands_under, is_alive, wait_for
from distributed import Client, LocalCluster
from pandas.testing import assert_frame_equal

import jevsim


@pytest.fixture(scope="module")
def client():
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0")
    with cluster, Client(cluster) as client:
        yield client


def without_wall_times(summary):
    def kept(table):
        return {key: value for key, value in table.items() if not key.startswith("latency_")}

    return json.loads(json.dumps(summary), object_hook=kept)


def test_shards_equal_the_local_result_though_a_worker_is_killed(client, tmp_path):
    caller_pid, obituary, calls = os.getpid(), tmp_path / "killed", []

    def policy(decision):
        return decision.action_mask.argmax()

    def policy_that_kills_once(decision):
        assert os.getpid() != caller_pid, "a run was left for the merge to do"
        calls.append(decision)
        if len(calls) == 5 and not obituary.exists():
            with obituary.open("a") as file:
                print(*(child.pid for child in psutil.Process().children(recursive=True)), file=file)
            os.kill(os.getpid(), signal.SIGKILL)
        return policy(decision)

    Path("suite.toml").write_text('world = "flight"\nbrains = ["rules", "random"]\nassist = "open"\nseeds = 6')
    local = jevsim.evaluate(policy, "suite.toml")
    sharded = jevsim.evaluate(policy_that_kills_once, "suite.toml", client=client)
    assert_frame_equal(sharded.runs, local.runs)
    assert without_wall_times(sharded.summary) == without_wall_times(local.summary)
    orphans = set(map(int, obituary.read_text().split()))
    assert orphans
    wait_for(lambda: not any(is_alive(process) for process in psutil.process_iter() if process.pid in orphans))


def test_an_exception_on_a_worker_keeps_its_traceback(client):
    def broken(decision):
        raise KeyError("my own fault")

    with pytest.raises(KeyError, match="my own fault") as raised:
        jevsim.evaluate(broken, "flight-quick", alone=True, client=client, shards=2)
    assert traceback.extract_tb(raised.tb)[-1].name == "broken"
    wait_for(lambda: not any(client.run(lambda dask_worker: dask_worker.state.executing_count).values()))
    assert not commands_under(psutil.Process())
