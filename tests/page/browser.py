"""Drives Chromium or Firefox over WebDriver BiDi, which both speak."""

import itertools
import json
import os
import re
import shutil
import subprocess
import time
import urllib.request

import websocket

KEYS = {"Down": "\ue015", "Up": "\ue013", "End": "\ue010", "Escape": "\ue00c", "Enter": "\ue007"}
CHROMIUM_OPTIONS = [
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
    *("--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),
]
HELPERS = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((found) => found.textContent);
const column = (title) => texts(`.row > :nth-child(${texts("#head > *").indexOf(title) + 1})`);
"""


def installed(name):
    assert shutil.which(name), f"{name} is missing: run `scripts/setup test`"
    return shutil.which(name)


def until(look):
    for _ in range(600):
        if found := look():
            return found
        time.sleep(0.05)
    raise AssertionError("it never happened")


class Browser:
    def __init__(self, name, folder):
        self.log = folder / "log"
        self.numbers = itertools.count()
        self.errors = []
        getattr(self, f"start_{name}")(folder)
        self.context = self.send("browsingContext.create", type="tab")["context"]
        self.send("session.subscribe", events=["log.entryAdded"], contexts=[self.context])

    def start(self, command, announcement):
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, process_group=0)
        return until(lambda: re.search(announcement, self.log.read_text()))[1]

    def connect(self, address):
        self.socket = websocket.create_connection(address, 60, suppress_origin=True, http_no_proxy=["*"])

    def start_chromium(self, folder):
        port = self.start([installed("chromedriver"), "--port=0"], r"successfully on port (\d+)")
        options = {"binary": installed("chromium"), "args": [*CHROMIUM_OPTIONS, f"--user-data-dir={folder}/profile"]}
        wanted = {"capabilities": {"alwaysMatch": {"webSocketUrl": True, "goog:chromeOptions": options}}}
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{port}/session", json.dumps(wanted).encode()) as answer:
            self.connect(json.load(answer)["value"]["capabilities"]["webSocketUrl"])

    def start_firefox(self, folder):
        command = [installed("firefox-esr"), "--headless", "--remote-debugging-port=0", "--profile", folder]
        self.connect(self.start(command, r"BiDi listening on (\S+)") + "/session")
        self.send("session.new", capabilities={})

    def close(self):
        self.socket.close()
        os.killpg(self.process.pid, 9)
        self.process.wait()

    def send(self, method, **parameters):
        number = next(self.numbers)
        self.socket.send(json.dumps({"id": number, "method": method, "params": parameters}))
        while (message := json.loads(self.socket.recv())).get("id") != number:
            if message.get("params", {}).get("level") == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def open(self, url, width=1280):
        self.send("browsingContext.navigate", context=self.context, url="about:blank", wait="complete")
        self.send("browsingContext.setViewport", context=self.context, viewport={"width": width, "height": 800})
        self.send("browsingContext.navigate", context=self.context, url=url, wait="complete")

    def reload(self):
        self.send("browsingContext.reload", context=self.context, wait="complete")

    def back(self):
        before = self.see("location.hash")
        self.see("history.back()")
        until(lambda: self.see("location.hash") != before)

    def see(self, expression):
        """The value of some JavaScript, after the page has next been drawn."""
        script = f"new Promise(requestAnimationFrame).then(() => {{ {HELPERS} return JSON.stringify([{expression}]) }})"
        answer = self.send("script.evaluate", expression=script, target={"context": self.context}, awaitPromise=True)
        assert answer["type"] == "success", answer["exceptionDetails"]["text"]
        assert not self.errors, self.errors
        return json.loads(answer["result"]["value"])[0]

    def click(self, selector, text=""):
        """With the mouse, on the first such element that holds the text."""
        found = f"all({selector!r}).find((each) => each.textContent.includes({text!r}))"
        box = self.see(f"({found}.scrollIntoView({{block: 'nearest'}}), {found}.getBoundingClientRect())")
        move = {"type": "pointerMove", "x": int(box["left"] + 8), "y": int(box["top"] + box["height"] / 2)}
        self.act("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def press(self, *keys):
        self.act("key", [{"type": way, "value": KEYS.get(key, key)} for key in keys for way in ("keyDown", "keyUp")])

    def act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self.send("input.performActions", context=self.context, actions=[source])
