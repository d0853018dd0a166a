"""What settling costs: the time of a call against the moment, within it, of the page's last change."""

import json
import time
from typing import Any

from apps import Fixtures
from setup import Machine
from tasks import Task
from tools import Portolan

Steps = list[dict[str, Any]]

# A chart's words are a result, and the growing of its bars is not.
RECORDER = """{
  const note = () => (window.lastChange = performance.timeOrigin + performance.now());
  const matter = (records) => records.some(({target, addedNodes}) =>
    !(target instanceof SVGElement) || [...addedNodes].some((node) => node.textContent));
  new MutationObserver((records) => matter(records) && note()).observe(document, {subtree: true, childList: true, characterData: true});
  addEventListener("load", note);
}"""
OWN_LINKS = """[...new Set([...document.querySelectorAll("a[href^='/']")]
  .filter((link) => link.checkVisibility() && link.pathname !== location.pathname).map((link) => link.getAttribute("href")))]"""
LINKS_FOLLOWED = 6
QUIET_S = 0.4


class Timed(Portolan):
    def launch(self, machine: Machine, fixtures: Fixtures) -> tuple[list[str], dict[str, str]]:
        command, settings = super().launch(machine, fixtures)
        (self.folder / "recorder.js").write_text(RECORDER)
        return [*command, "--init-script", str(self.folder / "recorder.js")], settings

    def evaluate(self, script: str) -> Any:
        reply = self.client.call("browser_act", steps=[{"do": "eval", "js": script}], snapshot="none")
        return json.loads(reply.partition("eval: ")[2].splitlines()[0])

    def tour(self, url: str) -> list[Steps]:
        """A load of `url`, and from there a click on each of its first links."""
        self.open(url)
        links = self.evaluate(OWN_LINKS)[:LINKS_FOLLOWED]
        clicks: Steps = [{"do": "click", "target": {"css": f"a[href={json.dumps(link)}]", "nth": 0}} for link in links]
        return [[step] for click in clicks for step in [{"do": "goto", "url": url}, click]]

    def times(self, steps: Steps) -> tuple[float, float]:
        """The milliseconds to the last change and to the reply, which has no view."""
        started = time.time()
        self.client.call("browser_act", steps=steps, snapshot="none")
        replied = time.time()
        time.sleep(QUIET_S)
        return self.evaluate("lastChange") - started * 1000, (replied - started) * 1000


def calls_of(tasks: list[Task]) -> list[Steps]:
    return [[program] for task in tasks for step in task.steps for program in Portolan.program(step)]
