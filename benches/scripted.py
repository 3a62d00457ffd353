"""What the benchmarks of judgment share: the binary's JSON, and a function served as a model on loopback."""

import json
import subprocess
import threading
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
Json = dict[str, Any]
# From the request and one of its Choices to an option.
Policy = Callable[[Json, Json], str]


def run_jevsim(binary: Path, *args: str) -> Json:
    """Exit status 1 means only that a brain failed."""
    done = subprocess.run([binary, *args, "--json"], capture_output=True, text=True, check=False)
    if done.returncode > 1:
        raise SystemExit(done.stderr)
    result: Json = json.loads(done.stdout)
    return result


def brain_flags(name: str, url: str) -> list[str]:
    keys = [f"base_url={url}", "requests_per_minute=6000000", "simulated_latency_ms=130"]
    return ["--brain", name, *(f"--set=models.{name}.{key}" for key in keys)]


def answer(request: Json, question: Json, policy: Policy) -> Json:
    if question["type"] == "noul":
        return {"type": "noul", "noul": 0.25}
    choice = policy(request, question)
    probabilities = {option: float(option == choice) for option in question["criteria"]}
    return {"type": "choice", "choice": choice, "probabilities": probabilities, "confidence": 1.0}


def serve(name: str, policy: Policy) -> list[str]:
    """Gives the flags that make it a brain. It serves until this process ends."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize = "HTTP/1.1", -1

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answers = {key: answer(request, asked, policy) for key, asked in request["questions"].items()}
            body = json.dumps({"model": name, "answers": answers, "usage": {"input_tokens": 0}}).encode()
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return brain_flags(name, f"http://127.0.0.1:{server.server_port}")
