"""Hands its command line, folder, environment and streams to `warm_server.py`, and exits as the command does."""

import json
import os
import socket
import sys

if __name__ == "__main__":
    address, *arguments = sys.argv[1:]
    asked = {"arguments": arguments, "folder": os.getcwd(), "environment": dict(os.environ)}  # noqa: PTH109
    with socket.socket(socket.AF_UNIX) as server:
        server.connect(address)
        socket.send_fds(server, [b"."], [0, 1, 2])
        server.sendall(json.dumps(asked).encode() + b"\n")
        status = server.recv(1)
    # No decision has the status 70, so a fork that died cannot pass for one.
    sys.exit(status[0] if status else 70)
