"""A policy of your own behind the System One API. Run `python3 policy.py 8400`, and see docs/evaluation.md."""

import json
import re
import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def merit(state, option, description):
    """How good an option is. This one flies: the most progress that is safe."""
    if "Unsafe" in description or "crashes" in description:
        return -100
    if option == "detour" or "reaches the checkpoint" in description:
        return 10
    gain = re.search(r"([\d.]+) m shorter", description)
    return float(gain[1]) if gain else -1


def answer(state, question, merit):
    if question["type"] == "noul":  # The probability of yes. In flight: is the direct route blocked?
        return {"type": "noul", "noul": 0.7 if "straight ahead" in str(state.get("obstacles")) else 0.05}
    options = question["criteria"]
    best = max(options, key=lambda option: merit(state, option, options[option]))
    probabilities = {option: float(option == best) for option in options}
    return {"type": "choice", "choice": best, "probabilities": probabilities, "confidence": 1.0}


def serve(name, merit):
    class Handler(BaseHTTPRequestHandler):
        protocol_version, wbufsize = "HTTP/1.1", -1  # Keep connections, and send each reply in one piece.

        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            answers = {key: answer(request["state"], asked, merit) for key, asked in request["questions"].items()}
            body = json.dumps({"model": name, "answers": answers, "usage": {"input_tokens": 0}}).encode()
            self.send_response_only(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    ThreadingHTTPServer.request_queue_size = 64
    server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1])), Handler)
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    server.serve_forever()


if __name__ == "__main__":
    serve("my-policy-1", merit)
