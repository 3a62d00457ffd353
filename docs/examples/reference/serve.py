"""The gauntlet's reference: a script that is sent what a model is sent, and nothing else. Run `python3 serve.py 8400`.

It is written for the gauntlet's exercises and knows their vocabulary. It shows that the text is enough to pass them.
"""

import json
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

import driving
import flying
import roving


def choose(state: dict[str, Any], options: dict[str, str]) -> dict[str, Any]:
    if "drone" in state:
        move = flying.pick(state)
    else:
        move = driving.pick(state) if "road" in state else roving.pick(state, options)
    move = move if move in options else min(options)
    probabilities = {option: float(option == move) for option in options}
    return {"type": "choice", "choice": move, "probabilities": probabilities, "confidence": 1.0}


class Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1  # Keep connections, and send each reply in one piece.

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        answers = {key: choose(request["state"], asked["criteria"]) for key, asked in request["questions"].items()}
        body = json.dumps({"model": "reference-1", "answers": answers, "usage": {"input_tokens": 0}}).encode()
        self.send_response_only(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


if __name__ == "__main__":
    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()
