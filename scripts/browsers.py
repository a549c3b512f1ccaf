"""Drives a headless browser, for the screenshots and the tests of the HTML report.

Chromium speaks its DevTools protocol over a pipe, and Firefox speaks WebDriver BiDi on a loopback port.
"""

import base64
import json
import os
import re
import select
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path

_PATIENCE_SECONDS = 60
_HEIGHT = 800
_PROGRAMS = {"chromium": ("chromium", "chromium-browser", "google-chrome"), "firefox": ("firefox-esr", "firefox")}
_CHROMIUM_FLAGS = [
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
_FIREFOX_PREFERENCES = {
    "ui.useOverlayScrollbars": 1,
    "fission.autostart": False,
    "dom.ipc.processPrelaunch.enabled": False,
}
# Each key's code in Chromium, and its character in WebDriver.
_KEYS = {"Tab": (9, "\ue004"), "Enter": (13, "\ue006"), "ArrowRight": (39, "\ue014"), "ArrowDown": (40, "\ue015")}


def find(browser):
    """The variables CHROMIUM and FIREFOX may name the program. None also where there is no POSIX shell."""
    if os.name != "posix":
        return None
    names = [os.environ.get(browser.upper(), ""), *_PROGRAMS[browser]]
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launch(browser):
    start = {"chromium": _chromium, "firefox": _firefox}[browser]
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile, start(profile) as tab:
        yield tab


@contextmanager
def _running(line, **options):
    with subprocess.Popen(line, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def _read(pipe):
    is_ready = select.select([pipe], [], [], _PATIENCE_SECONDS)[0]
    if not (more := is_ready and os.read(pipe.fileno(), 1 << 20)):
        raise RuntimeError("The browser stopped answering.")
    return more


@contextmanager
def _chromium(profile):
    flags = [*_CHROMIUM_FLAGS, f"--user-data-dir={profile}"]
    if os.geteuid() == 0:  # Chromium will not start as root with its sandbox on
        flags.append("--no-sandbox")
    # It reads descriptor 3 and writes descriptor 4.
    line = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", find("chromium"), *flags, "about:blank"]
    with _running(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        yield ChromiumTab(process)


@contextmanager
def _firefox(profile):
    from websockets.sync.client import connect

    settings = (
        f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in _FIREFOX_PREFERENCES.items()
    )
    Path(profile, "user.js").write_text("".join(settings))
    line = [find("firefox"), "--headless", "--offline", "--profile", profile, "--remote-debugging-port", "0"]
    environment = os.environ | {"HOME": profile}
    with _running(line, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        log = b""
        while not (address := re.search(rb"listening on (ws://\S+)\n", log)):
            log += _read(process.stderr)
        with connect(f"{address[1].decode()}/session", proxy=None, max_size=None) as socket:
            yield FirefoxTab(socket)


class Tab:
    """What both protocols share: numbered calls, with events between their answers."""

    def __init__(self):
        self._numbers, self._events = count(1), []

    def send(self, method, **params):
        number = next(self._numbers)
        self._write({"id": number, "method": method, "params": params})
        while (message := self._receive()).get("id") != number:
            pass
        if "error" in message:
            raise RuntimeError(message)
        return message["result"]

    def _receive(self):
        message = json.loads(self._next_message())
        if "method" in message:
            self._events.append(message)
        return message

    def events(self, method):
        """Those since the page was opened."""
        return [event["params"] for event in self._events if event["method"] == method]

    def each(self, selector, expression="node.innerText"):
        return self.value(f"[...document.querySelectorAll({json.dumps(selector)})].map((node) => {expression})")

    def focus(self, selector):
        self.value(f"document.querySelector({json.dumps(selector)}).focus()")

    def type(self, selector, text):
        """Key by key, into the first element that matches."""
        self.focus(selector)
        self.press(*text)

    def settle(self):
        """Waits for the page's timers and observers."""
        self.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(() => done())))")

    def _area(self, most_height):
        size = self.value("document.documentElement.getBoundingClientRect().toJSON()")
        return {"x": 0, "y": 0, "width": size["width"], "height": min(size["height"], most_height)}


class ChromiumTab(Tab):
    def __init__(self, process):
        super().__init__()
        self._process, self._unread, self._session = process, b"", {}
        target = self.send("Target.createTarget", url="about:blank")
        self._session = self.send("Target.attachToTarget", **target, flatten=True)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.send(f"{domain}.enable")

    def _write(self, call):
        self._process.stdin.write(json.dumps(call | self._session).encode() + b"\0")
        self._process.stdin.flush()

    def _next_message(self):
        while b"\0" not in self._unread:
            self._unread += _read(self._process.stdout)
        text, _, self._unread = self._unread.partition(b"\0")
        return text

    def _load(self, method, **params):
        self._events.clear()
        self.send(method, **params)
        while not self.events("Page.loadEventFired"):
            self._receive()

    def open(self, path, width=1200):
        self.resize(width)
        self._load("Page.navigate", url=path.resolve().as_uri())

    def resize(self, width):
        self.send("Emulation.setDeviceMetricsOverride", width=width, height=_HEIGHT, deviceScaleFactor=1, mobile=False)

    def prefer(self, scheme):
        self.send("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])

    def back(self):
        history = self.send("Page.getNavigationHistory")
        self._load("Page.navigateToHistoryEntry", entryId=history["entries"][history["currentIndex"] - 1]["id"])

    def value(self, expression):
        answer = self.send("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(answer["result"]["description"])
        return answer["result"].get("value")

    def press(self, *keys):
        for key in keys:
            event = {"text": key}
            if key in _KEYS:
                event = {"key": key, "windowsVirtualKeyCode": _KEYS[key][0], "text": "\r" if key == "Enter" else ""}
            self.send("Input.dispatchKeyEvent", type="keyDown", **event)

    def faults(self):
        return self.events("Log.entryAdded") + self.events("Runtime.exceptionThrown")

    def screenshot(self, most_height=10_000):
        clip = self._area(most_height) | {"scale": 1}
        return base64.b64decode(self.send("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"])


class FirefoxTab(Tab):
    def __init__(self, socket):
        super().__init__()
        self._socket = socket
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self._context = self.send("browsingContext.create", type="tab")["context"]

    def _write(self, call):
        self._socket.send(json.dumps(call))

    def _next_message(self):
        return self._socket.recv(_PATIENCE_SECONDS)

    def open(self, path, width=1200):
        self.resize(width)
        self._events.clear()
        self.send("browsingContext.navigate", context=self._context, url=path.resolve().as_uri(), wait="complete")

    def resize(self, width):
        self.send("browsingContext.setViewport", context=self._context, viewport={"width": width, "height": _HEIGHT})

    def back(self):
        self.send("browsingContext.traverseHistory", context=self._context, delta=-1)
        self.value("document.readyState == 'complete' || new Promise((done) => addEventListener('load', () => done()))")

    def value(self, expression):
        # JSON spares us the protocol's own encoding of values.
        wrapped = f"Promise.resolve(({expression})).then((value) => JSON.stringify(value ?? null))"
        answer = self.send("script.evaluate", expression=wrapped, target={"context": self._context}, awaitPromise=True)
        if answer["type"] == "exception":
            raise RuntimeError(answer["exceptionDetails"]["text"])
        return json.loads(answer["result"]["value"])

    def press(self, *keys):
        characters = [_KEYS[key][1] if key in _KEYS else key for key in keys]
        strokes = [{"type": kind, "value": key} for key in characters for kind in ("keyDown", "keyUp")]
        keyboard = {"type": "key", "id": "keyboard", "actions": strokes}
        self.send("input.performActions", context=self._context, actions=[keyboard])

    def faults(self):
        return self.events("log.entryAdded")

    def screenshot(self, most_height=10_000):
        clip = self._area(most_height) | {"type": "box"}
        taken = self.send("browsingContext.captureScreenshot", context=self._context, origin="document", clip=clip)
        return base64.b64decode(taken["data"])
