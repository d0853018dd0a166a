"""A small MCP client over stdio, which keeps the time and the text of each call."""

import json
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


class Failed(Exception):
    """A tool answered with an error, or did not show what it should."""


@dataclass
class Spent:
    ms: float = 0
    replies: list[str] = field(default_factory=list)


class Client:
    def __init__(self, command: list[str], environment: dict[str, str], folder: Path) -> None:
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, env=environment, cwd=folder, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        )
        self.last_id = 0
        self.spent = Spent()
        self.request(
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}},
        )
        self.send({"method": "notifications/initialized"})

    def send(self, message: dict[str, Any]) -> None:
        print(json.dumps({"jsonrpc": "2.0", **message}), file=self.process.stdin, flush=True)

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self.last_id += 1
        self.send({"id": self.last_id, "method": method, "params": params})
        for line in self.process.stdout or []:
            message = json.loads(line)
            if message.get("id") == self.last_id and "method" not in message:
                if "error" in message:
                    raise Failed(f"{method}: {message['error']}")
                return message["result"]
        raise Failed(f"the server exited during {method}")

    def call(self, tool: str, **arguments: Any) -> str:
        started = time.perf_counter()
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        self.spent.ms += (time.perf_counter() - started) * 1000
        text = "\n".join(part.get("text", "") for part in result["content"])
        self.spent.replies.append(text)
        if result.get("isError"):
            raise Failed(f"{tool}: {text[:400]}")
        return text

    def take(self) -> Spent:
        """What was spent since it was last taken."""
        spent, self.spent = self.spent, Spent()
        return spent

    def close(self) -> None:
        try:
            self.process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
