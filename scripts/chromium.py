"""Drives a headless Chromium over its DevTools pipe, for the screenshots and the tests of the HTML report."""

import base64
import json
import os
import select
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count

_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--remote-debugging-pipe",
]
_PATIENCE_SECONDS = 60


def find():
    """None also where there is no POSIX shell to hand Chromium its pipe."""
    names = (os.environ.get("CHROMIUM"), "chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, filter(None, names))), None) if os.name == "posix" else None


@contextmanager
def launch():
    # Chromium will not start as root with its sandbox on.
    flags = [*_FLAGS, *["--no-sandbox"] * (os.geteuid() == 0)]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        # It reads descriptor 3 and writes descriptor 4.
        line = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", find(), *flags]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen([*line, f"--user-data-dir={profile}", "about:blank"], **pipes) as process:
            try:
                yield Tab(process)
            finally:
                process.terminate()


class Tab:
    def __init__(self, process):
        self._process, self._numbers, self._unread, self._session = process, count(1), b"", {}
        self._events = []
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.send(f"{domain}.enable")

    def _receive(self):
        while b"\0" not in self._unread:
            is_ready = select.select([self._process.stdout], [], [], _PATIENCE_SECONDS)[0]
            if not (more := is_ready and os.read(self._process.stdout.fileno(), 1 << 20)):
                raise RuntimeError("Chromium stopped answering.")
            self._unread += more
        text, _, self._unread = self._unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self._events.append(message)
        return message

    def send(self, method, **params):
        number = next(self._numbers)
        call = {"id": number, "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(call).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._receive()).get("id") != number:
            pass
        if "error" in message:
            raise RuntimeError(message["error"])
        return message["result"]

    def events(self, method):
        """Those since the page was opened."""
        return [event["params"] for event in self._events if event["method"] == method]

    def open(self, path, scheme="light", width=1200):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self._events.clear()
        self.send("Page.navigate", url=path.resolve().as_uri())
        while not self.events("Page.loadEventFired"):
            self._receive()

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"]["description"])
        return answer["result"].get("value")

    def each(self, selector, expression="node.innerText"):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => {expression})")

    def type(self, selector, text):
        """Key by key, into the first element that matches."""
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")
        for character in text:
            self.send("Input.dispatchKeyEvent", type="keyDown", text=character)

    def screenshot(self, most_height=10_000):
        size = self.value("document.documentElement.getBoundingClientRect().toJSON()")
        clip = {"x": 0, "y": 0, "width": size["width"], "height": min(size["height"], most_height), "scale": 1}
        return base64.b64decode(self.send("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])
