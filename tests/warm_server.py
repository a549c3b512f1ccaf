"""Runs command lines for shell scripts under test, each in a fork of a Python that has evalgate loaded.

Loading takes ten times as long as a small command. `warm_client.py` is the other end.
"""

import gc
import importlib
import json
import os
import pkgutil
import signal
import socket
import socketserver
import sys
from contextlib import suppress

import typer

import evalgate
from evalgate import cli
from evalgate.model.findings import SurroundingsError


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
        if "KILL_AT_FSYNC" in os.environ:
            os.fsync = lambda _: os.kill(os.getpid(), signal.SIGKILL)
        status = cli.run(asked["arguments"])
        sys.stderr.flush()
        self.wfile.write(bytes([status]))


class Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    pass


def load_what_commands_load():
    for module in pkgutil.walk_packages(evalgate.__path__, "evalgate."):
        if module.name != "evalgate.__main__":
            with suppress(ImportError, SurroundingsError):  # it needs an extra
                importlib.import_module(module.name)
    for library in ("git", "scipy.special"):
        importlib.import_module(library)
    # Typer loads a part of itself only once it has an option to read.
    app = typer.Typer()

    @app.command()
    def nothing(count: int = 0):
        pass

    app([], standalone_mode=False)
    gc.freeze()


if __name__ == "__main__":
    load_what_commands_load()
    with Server(sys.argv[1], Command) as server:
        print("Listening", flush=True)
        server.serve_forever()
