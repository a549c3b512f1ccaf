"""Runs command lines for shell scripts under test, each in a fork of a Python that has evalgate loaded.

Loading takes ten times as long as a small command. `warm_client.py` is the other end.
"""

import gc
import importlib
import json
import os
import pkgutil
import socket
import socketserver
import sys

from evalgate import cli, commands


class Command(socketserver.StreamRequestHandler):
    def handle(self):
        _, streams, _, _ = socket.recv_fds(self.request, 1, 3)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        asked = json.loads(self.rfile.readline())
        os.chdir(asked["folder"])
        os.environ.clear()
        os.environ.update(asked["environment"])
        # The server's own stream objects remember what kind of file they were opened on.
        sys.stdin = os.fdopen(0, encoding="utf-8", closefd=False)
        sys.stdout = os.fdopen(1, "w", encoding="utf-8", closefd=False)
        sys.stderr = os.fdopen(2, "w", 1, encoding="utf-8", closefd=False)
        gc.disable()
        status = cli.run(asked["arguments"])
        sys.stderr.flush()
        self.wfile.write(bytes([status]))


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    pass


if __name__ == "__main__":
    modules = [f"{commands.__name__}.{module.name}" for module in pkgutil.iter_modules(commands.__path__)]
    for module in (*modules, "evalgate.api", "git", "httpx", "jinja2", "rich.table", "scipy.special"):
        importlib.import_module(module)
    with Server(sys.argv[1], Command) as server:
        print("Listening", flush=True)
        server.serve_forever()
