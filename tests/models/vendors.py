"""Holds each dialect to its vendor's own Python package. Usage: vendors.py JEVSIM

It needs `pip install openai typesafe-sdk`.

`jevsim model test` asks a loopback server, and then the vendor's client is given the same questions. The two must
send the same request, the vendor's types must accept it, and the vendor's types must accept the reply that jevsim read.
"""

import json
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import openai
import typesafe_sdk
from openai.types import Decision, DecisionCreateParams
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from pydantic import TypeAdapter

KEY = "sk-loopback-only"
Json = dict[str, Any]

SYSTEM_ONE_REPLY = {
    "model": "m-1",
    "answers": {
        "move": {"type": "choice", "choice": "wait", "confidence": 1.0, "probabilities": {"wait": 1.0}},
        "blocked": {"type": "noul", "noul": 0.9},
    },
    "usage": {"input_tokens": 9, "output_tokens": 1},
}
DECISIONS_REPLY = {
    "model": "m-1",
    "answers": [
        {
            "type": "choice",
            "name": "move",
            "choice": "wait",
            "confidence": 1.0,
            "probabilities": [{"value": "wait", "probability": 1.0}],
        },
        {"type": "predicate", "name": "blocked", "probability": 0.9},
    ],
    "usage": {
        "input_tokens": 9,
        "output_tokens": 1,
        "total_tokens": 10,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens_details": {"reasoning_tokens": 0},
    },
}
LETTERS = [{"token": "A", "logprob": -0.2, "bytes": None}, {"token": "B", "logprob": -2.0, "bytes": [66]}]
CHAT_REPLY = {
    "id": "1",
    "object": "chat.completion",
    "created": 0,
    "model": "m-1",
    "choices": [
        {
            "index": 0,
            "finish_reason": "stop",
            "message": {"role": "assistant", "content": "A"},
            "logprobs": {"content": [{**LETTERS[0], "top_logprobs": LETTERS}]},
        }
    ],
    "usage": {"prompt_tokens": 9, "completion_tokens": 1, "total_tokens": 10},
}
REPLIES = {"/v1/systemone": SYSTEM_ONE_REPLY, "/v1/decisions": DECISIONS_REPLY, "/v1/chat/completions": CHAT_REPLY}


@dataclass
class Request:
    path: str
    headers: dict[str, str]
    body: Json


received: list[Request] = []


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        headers = {name: self.headers[name] for name in ("Authorization", "Content-Type", "Accept")}
        received.append(Request(self.path, headers, json.loads(self.rfile.read(int(self.headers["Content-Length"])))))
        body = json.dumps(REPLIES[self.path]).encode()
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def requests_of_jevsim(jevsim: str, url: str, provider: str, api: str) -> list[Request]:
    keys = [f"provider={provider}", f"api={api}", f"base_url={url}", "key_env=KEY", "model=gpt-6-luna"]
    prices = ["usd_per_million_tokens=0", "usd_per_million_output_tokens=0"]
    flags = [f"--set=models.m.{key}" for key in keys + prices]
    received.clear()
    with tempfile.TemporaryDirectory() as folder:
        command = [jevsim, "model", "test", "m", "--json", *flags]
        report = subprocess.run(command, cwd=folder, env={"KEY": KEY}, stdout=subprocess.PIPE, check=True).stdout
    assert json.loads(report)["probabilities"], report
    return list(received)


def validated(params: Any, body: Json) -> Any:
    """What is left of the body once the vendor's type has read it. A field that it does not know is dropped."""
    adapter = TypeAdapter(params)
    # Pydantic checks an `Iterable` only as it is read, so it is read here.
    return json.loads(json.dumps(adapter.validate_python(body), default=list))


def main(jevsim: str) -> None:
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{server.server_port}"

    [ours] = requests_of_jevsim(jevsim, url, "typesafe", "systemone")
    kinds: Json = {"choice": typesafe_sdk.Choice, "noul": typesafe_sdk.Noul}
    questions = {name: kinds[asked["type"]](**asked) for name, asked in ours.body["questions"].items()}
    typesafe = typesafe_sdk.TypeSafeClient(api_key=KEY, base_url=url, compression=False)
    typesafe.system_one(ours.body["state"], questions, model=ours.body["model"])
    assert received[-1] == ours, (received[-1], ours)

    client = openai.OpenAI(api_key=KEY, base_url=f"{url}/v1")
    [ours] = requests_of_jevsim(jevsim, url, "openai", "decisions")
    client.decisions.create(**validated(DecisionCreateParams, ours.body))
    assert received[-1] == ours, (received[-1], ours)
    Decision.model_validate(DECISIONS_REPLY)

    for ours in requests_of_jevsim(jevsim, url, "openai", "chat"):
        client.chat.completions.create(**validated(CompletionCreateParamsNonStreaming, ours.body))
        assert received[-1] == ours, (received[-1], ours)
    ChatCompletion.model_validate(CHAT_REPLY)
    print("systemone, decisions and chat send what their vendors' clients send")


if __name__ == "__main__":
    main(sys.argv[1])
