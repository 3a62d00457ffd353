import contextlib
import json
import traceback

import pytest
from websockets.sync.client import connect

import jevsim

ANY_PORT = {"server.port": 0}


@contextlib.contextmanager
def start_flight(server):
    address = server.url.replace("http", "ws") + "/ws/flight?brain=mine"
    with connect(address, origin=server.url, proxy=None, max_queue=None) as socket:
        socket.send(json.dumps({"type": "start"}))
        yield socket


def test_a_live_session_flies_by_the_policy():
    with jevsim.Server(lambda _: "climb", name="mine", settings=ANY_PORT) as server, start_flight(server) as socket:
        while (message := json.loads(socket.recv(timeout=60)))["type"] != "decision":
            pass
    assert (message["brain"], message["choice"]) == ("mine", "climb")


def test_an_exception_ends_the_wait_with_its_traceback():
    def broken(decision):
        raise KeyError("my own fault")

    with (
        jevsim.Server(broken, name="mine", settings=ANY_PORT) as server,
        start_flight(server),
        pytest.raises(KeyError, match="my own fault") as raised,
    ):
        server.wait()
    assert traceback.extract_tb(raised.tb)[-1].name == "broken"


def test_a_server_that_cannot_start_says_why():
    with pytest.raises(ValueError, match="prot"):
        jevsim.serve(lambda _: "hold", settings={"server.prot": 0})
