"""A Git server that asks for credentials, and then has no such repository."""

import base64
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

LFS_POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"


def basic(user, token):
    return "Basic " + base64.b64encode(f"{user}:{token}".encode()).decode()


@contextmanager
def private_remote(clone, kept=None):
    """Makes it the clone's origin. Gives its address, and the credentials of each request that had any."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if credentials := self.headers.get_all("Authorization"):
                seen.append(credentials)
            self.send_response(404 if credentials else 401)
            self.send_header("WWW-Authenticate", 'Basic realm="Git"')
            self.send_header("Content-Length", "0")
            self.end_headers()

        do_POST = do_GET

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        clone.git("config", "remote.origin.url", f"{url}/example/evals")
        if kept:
            clone.git("config", f"http.{url}/.extraheader", f"AUTHORIZATION: {kept}")
        yield url, seen
        server.shutdown()
