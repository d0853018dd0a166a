"""A task by the fewest protocol commands, with perfect waits: the app's and the browser's own time."""

import json
import os
import select
import subprocess
import tempfile
import time
from typing import Any, Self

from client import Failed
from setup import Machine
from tasks import Task

SILENCE_S = 20
LOADED = "Page.domContentEventFired"


class Floor:
    name = "floor"

    def __init__(self, machine: Machine) -> None:
        (their_input, self.output), (self.input, their_output) = os.pipe(), os.pipe()
        flags = [
            "--headless",
            "--remote-debugging-pipe",
            "--window-size=1280,720",
            f"--user-data-dir={tempfile.mkdtemp(dir=machine.scratch)}",
        ]
        # The browser reads descriptor 3 and writes 4.
        command = ["sh", "-c", 'exec "$@" 3<&0 4>&1 >/dev/null', "sh", str(machine.chromium), *flags]
        self.process = subprocess.Popen(command, stdin=their_input, stdout=their_output, stderr=subprocess.DEVNULL)
        os.close(their_input)
        os.close(their_output)
        self.unread, self.last_id, self.loads = b"", 0, 0
        self.session: dict[str, str] = {}
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        self.call("Page.enable")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.output)
        self.process.wait()
        os.close(self.input)

    def read(self) -> Any:
        while b"\0" not in self.unread:
            if not select.select([self.input], [], [], SILENCE_S)[0]:
                raise Failed("the floor's page did not load")
            if not (chunk := os.read(self.input, 1 << 16)):
                raise Failed("the browser exited")
            self.unread += chunk
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        self.loads += message.get("method") == LOADED
        return message

    def call(self, method: str, **params: Any) -> Any:
        self.last_id += 1
        os.write(
            self.output,
            json.dumps({"id": self.last_id, "method": method, "params": params, **self.session}).encode() + b"\0",
        )
        while (message := self.read()).get("id") != self.last_id:
            pass
        return message.get("result")

    def call_and_load(self, method: str, **params: Any) -> None:
        before = self.loads
        self.call(method, **params)
        while self.loads == before:
            self.read()

    def open(self, url: str) -> None:
        self.call_and_load("Page.navigate", url=url)

    def run(self, task: Task) -> float:
        """Returns the milliseconds that it took."""
        started = time.perf_counter()
        for step in task.steps:
            if step.url:
                self.open(step.url)
            fills = [
                f"document.querySelector({json.dumps(field.css)}).value = {json.dumps(value)};"
                for field, value in step.fields.items()
            ]
            script = "".join(fills) + f"document.querySelector({json.dumps(step.press.css)}).click()"
            (self.call_and_load if step.navigates else self.call)("Runtime.evaluate", expression=script)
        return (time.perf_counter() - started) * 1000
