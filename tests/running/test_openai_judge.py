"""The judge in the docs, with the real `openai` package against a server on this machine."""

import json
import shlex
import sys
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support import PROJECT

JUDGE = (PROJECT / "docs/judges/openai_judge.py").read_text("utf-8")


class Endpoint(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        number = int(json.loads(request["messages"][1]["content"])["output"].split()[-1])
        self.server.asked[number] += 1
        times = self.server.asked[number]
        content = json.dumps({"verdict": "pass" if number % 2 else "fail", "reason": "Plain."})
        if times == 1:
            content = {14: "I think it is fine.", 15: '{"verdict": "banana"}', 16: None}.get(number, content)
        reply = {
            "model": request["model"],
            "choices": [{"index": 0, "message": {"role": "assistant", "content": content}}],
            "usage": {"prompt_tokens": 1000, "completion_tokens": 100},
        }
        status = 429 if number == 11 and times < 3 else 500 if number == 12 and times < 2 else 200
        if number == 13 and times <= 6:
            status = 500
        body = b"<html>Bad gateway" if number == 17 and times == 1 else json.dumps(reply).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Retry-After-Ms", "1")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def endpoint():
    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as server:
        server.asked = Counter()
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def test_retries_cost_and_errors(new_shop, endpoint):
    shop = new_shop
    shop.label(40)
    shop.write("judge/judge.py", JUDGE)
    shop.write("judge/prompt.md", "Is it a refusal?")
    shop.configure({"run": f"{shlex.quote(sys.executable)} judge/judge.py"})
    url = f"http://127.0.0.1:{endpoint.server_port}/v1"
    environment = {"OPENAI_BASE_URL": url, "OPENAI_API_KEY": "test", "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}

    shop.run("run", env=environment)
    rows = shop.rows("t")
    assert [row["id"] for row in rows if row["error"]] == shop.ids(13, 18)
    assert (rows[11]["verdict"], rows[12]["verdict"], rows[0]["model"]) == ("pass", "fail", "large")
    assert rows[0]["cost"] == rows[14]["cost"] == pytest.approx(0.00021)

    assert shop.run("run", env=environment).status == 0
    repeated = {number: times for number, times in endpoint.asked.items() if times > 1}
    assert repeated == {11: 3, 12: 2, 13: 7, 14: 2, 15: 2, 16: 2, 17: 2}
