"""What the stand-ins for GitHub and GitLab share: a loopback server that can be told to fail."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Fault:
    """Replaces one reply. With no status, the client is left waiting."""

    status: int | None
    message: str = "Refused"
    headers: dict = field(default_factory=dict)
    takes_effect: bool = False
    raw: bytes | None = None


class LoopbackService:
    """A subclass has `admit`, which checks a request and names its operation, and `answer`."""

    def __init__(self):
        self.calls, self.violations, self.faults = [], [], {}
        self.closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.service = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=[0.005], daemon=True).start()

    def close(self):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        assert not self.violations

    def fail(self, name, *faults):
        """None lets one call through."""
        self.faults[name] = list(faults)

    def check_reply(self, name, status, reply):
        pass


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def _serve(self):
        try:
            self._exchange(self.server.service)
        except Exception as error:
            self.server.service.violations.append(error)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _exchange(self, service):
        url = urlsplit(self.path)
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "null")
        name, request = service.admit(self.command, url.path, dict(parse_qsl(url.query)), body, self.headers)
        service.calls.append(name)

        fault = service.faults[name].pop(0) if service.faults.get(name) else None
        if fault is None or fault.takes_effect:
            status, reply, headers = service.answer(name, *request)
        if fault and fault.status is None:
            service.closing.wait()
            return
        if fault:
            status, headers = fault.status, fault.headers
            reply = [] if status == 200 else {"message": fault.message, "documentation_url": ""}
        service.check_reply(name, status, reply)
        data = fault.raw if fault and fault.raw else b"" if reply is None else json.dumps(reply).encode()
        self.send_response(status)
        for key, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
            self.send_header(key, str(value))
        self.end_headers()
        self.wfile.write(data)
