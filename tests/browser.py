"""A headless Chromium, driven over its DevTools pipe, so that no driver is needed."""

import base64
import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
_FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update", "--remote-debugging-pipe"),
    "--host-resolver-rules=MAP * ~NOTFOUND",
)


@contextmanager
def opened(html):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        path = Path(profile) / "page.html"
        path.write_text(html, "utf-8")
        # Chromium won't start as root with its sandbox on.
        flags = [*_FLAGS, f"--user-data-dir={profile}", *["--no-sandbox"] * (os.geteuid() == 0)]
        # It reads commands from descriptor 3 and answers on 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null', "sh", CHROMIUM, *flags]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, **pipes) as process:
            try:
                yield Page(process, path.resolve().as_uri())
            finally:
                process.terminate()


class Page:
    def __init__(self, process, url):
        self._process, self._numbers, self._unread = process, itertools.count(1), b""
        self._session = {}
        self.url, self.events = url, []
        target = self._call("Target.createTarget", url="about:blank")
        self._session = self._call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Runtime", "Log", "Network"):
            self._call(f"{domain}.enable")
        size = {"width": 1360, "height": 720, "deviceScaleFactor": 1, "mobile": False}
        self._call("Emulation.setDeviceMetricsOverride", **size)
        self._call("Page.navigate", url=url)
        self.wait_for("location.protocol === 'file:' && document.readyState === 'complete'")

    @property
    def errors(self):
        faults = ("Runtime.exceptionThrown", "Log.entryAdded")
        return [event["params"] for event in self.events if event["method"] in faults]

    @property
    def requests(self):
        sent = [e["params"] for e in self.events if e["method"] == "Network.requestWillBeSent"]
        return [each["request"]["url"] for each in sent]

    def value(self, expression):
        result = self._call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in result, result
        return result["result"].get("value")

    def texts(self, selector):
        return self.value(f"[...document.querySelectorAll({selector!r})].map(e => e.textContent)")

    def wait_for(self, expression):
        deadline = time.monotonic() + 50
        while not self.value(expression):
            assert time.monotonic() < deadline, (expression, self.errors)
            time.sleep(0.05)

    def click(self, selector, text=""):
        """With the mouse, on the first match that holds the text."""
        box = self.value(
            f"[...document.querySelectorAll({selector!r})]"
            f".find(e => e.textContent.includes({json.dumps(text)}))"
            ".getBoundingClientRect().toJSON()"
        )
        spot = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self._call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **spot)

    def type(self, text):
        self._call("Input.insertText", text=text)

    def screenshot(self):
        return base64.b64decode(self._call("Page.captureScreenshot")["data"])

    def _call(self, method, **params):
        call = {"id": next(self._numbers), "method": method, "params": params, **self._session}
        self._process.stdin.write(json.dumps(call).encode() + b"\0")
        self._process.stdin.flush()
        while (message := self._next()).get("id") != call["id"]:
            self.events.append(message)
        assert "error" not in message, message
        return message["result"]

    def _next(self):
        while b"\0" not in self._unread:
            piece = self._process.stdout.read1()
            assert piece, "Chromium has exited"
            self._unread += piece
        message, _, self._unread = self._unread.partition(b"\0")
        return json.loads(message)
