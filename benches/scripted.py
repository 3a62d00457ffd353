"""What the benchmarks share: the binary's JSON, and a function served as a model on loopback."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
# Jev's published median.
LATENCY_MS = 130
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


def brain_flags(name: str, url: str, is_live: bool = False) -> list[str]:
    keys = [f"base_url={url}", "requests_per_minute=6000000"]
    keys += [] if is_live else [f"simulated_latency_ms={LATENCY_MS}"]
    return ["--brain", name, *(f"--set=models.{name}.{key}" for key in keys)]


def answer(request: Json, question: Json, policy: Policy) -> Json:
    if question["type"] == "noul":
        return {"type": "noul", "noul": 0.25}
    choice = policy(request, question)
    probabilities = {option: float(option == choice) for option in question["criteria"]}
    return {"type": "choice", "choice": choice, "probabilities": probabilities, "confidence": 1.0}


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request: Any, client_address: Any) -> None:
        """A benchmark ends jevsim in the middle of its requests."""
        if not isinstance(sys.exc_info()[1], ConnectionError):
            super().handle_error(request, client_address)


def serve(name: str, policy: Policy, is_live: bool = False) -> list[str]:
    """Gives the flags that make it a brain. It serves until this process ends.

    A live one takes `LATENCY_MS` to answer. Any other answers at once, and that counts as `LATENCY_MS`.
    """

    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize = "HTTP/1.1", -1

        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answers = {key: answer(request, asked, policy) for key, asked in request["questions"].items()}
            body = json.dumps({"model": name, "answers": answers, "usage": {"input_tokens": 0}}).encode()
            if is_live:
                time.sleep(LATENCY_MS / 1000)
            self.send_response_only(200)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return brain_flags(name, f"http://127.0.0.1:{server.server_port}", is_live)
