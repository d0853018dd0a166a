"""What settling costs: Portolan's time for a load or a click, against the moment of the page's last change."""

import json
import time
from dataclasses import dataclass, field
from typing import Any

from floor import Floor
from tasks import Task
from tools import Tool

RECORDER = """{
  const note = () => (window.lastChange = performance.timeOrigin + performance.now());
  new MutationObserver(note).observe(document, {subtree: true, childList: true, characterData: true, attributes: true});
  addEventListener("load", note);
}"""
OWN_LINKS = """[...new Set([...document.querySelectorAll("a[href^='/']")]
  .filter((link) => link.checkVisibility() && link.pathname !== location.pathname).map((link) => link.getAttribute("href")))]"""
LINKS_FOLLOWED = 6
QUIET_S = 0.9
"""A page is over by then, and the clocks that tick each second have not yet."""


@dataclass(frozen=True)
class Move:
    """A load of `url`, or else a click on `css` once `fields` are filled."""

    url: str | None = None
    css: str = ""
    fields: dict[str, str] = field(default_factory=dict)


def moves_of(tasks: list[Task]) -> list[Move]:
    moves = []
    for step in (step for task in tasks for step in task.steps):
        fields = {control.css: value for control, value in step.fields.items()}
        moves += [Move(step.url), Move(css=step.press.css, fields=fields)]
    return moves


def tour_of(floor: Floor, url: str) -> list[Move]:
    """From the page at `url` to each of its first links."""
    floor.open(url)
    time.sleep(QUIET_S)
    links = evaluate(floor, OWN_LINKS)[:LINKS_FOLLOWED]
    return [move for link in links for move in [Move(url), Move(css=f"a[href={json.dumps(link)}]")]]


def evaluate(floor: Floor, script: str) -> Any:
    return floor.call("Runtime.evaluate", expression=script, returnByValue=True)["result"].get("value")


def perfect(floor: Floor, move: Move) -> float:
    """The milliseconds to the last change, in a browser with nothing but `RECORDER` in its pages."""
    commands: list[tuple[str, dict[str, Any]]] = [("Page.navigate", {"url": move.url})]
    if not move.url:
        for css, value in move.fields.items():
            evaluate(floor, f"document.querySelector({json.dumps(css)}).select()")
            floor.call("Input.insertText", text=value)
        element = f"document.querySelector({json.dumps(move.css)})"
        box = evaluate(floor, f"{element}.scrollIntoViewIfNeeded(); {element}.getBoundingClientRect().toJSON()")
        at = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2, "button": "left", "clickCount": 1}
        commands = [("Input.dispatchMouseEvent", {"type": kind, **at}) for kind in ["mousePressed", "mouseReleased"]]
        time.sleep(0.1)
    started = time.time()
    for method, params in commands:
        floor.call(method, **params)
    time.sleep(QUIET_S)
    return float(evaluate(floor, "lastChange")) - started * 1000


def settled(tool: Tool, move: Move) -> float:
    """The milliseconds of the whole call, which asks for no view."""
    step: dict[str, Any] = {"do": "goto", "url": move.url}
    if not move.url:
        typed = [{"do": "type", "target": {"css": css}, "text": value} for css, value in move.fields.items()]
        tool.client.call("browser_act", steps=[*typed, {"do": "settle"}])
        step = {"do": "click", "target": {"css": move.css, "nth": 0}}
        time.sleep(0.1)
    tool.client.take()
    tool.client.call("browser_act", steps=[step], snapshot="none")
    time.sleep(QUIET_S)
    return tool.client.take().ms
