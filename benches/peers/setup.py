"""Installs the pinned peers, Node and Gitea into a cache folder, and finds the browser."""

import json
import os
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = ["@playwright/mcp@0.0.86", "chrome-devtools-mcp@1.13.0", "agent-browser@0.41.2", "js-tiktoken@1.0.21"]
PACKAGES += ["esbuild@0.25.10", "react@19.2.0", "react-dom@19.2.0", "vue@3.5.22"]
PROGRAMS = ["nodejs=24", "gitea=1.25.5"]
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"


class Missing(Exception):
    """Something that the benchmark cannot install by itself."""


@dataclass(frozen=True)
class Machine:
    cache: Path
    scratch: Path
    portolan: Path
    chromium: Path

    @property
    def programs(self) -> Path:
        return self.cache / "programs/bin"

    @property
    def modules(self) -> Path:
        return self.cache / "node_modules"

    def environment(self) -> dict[str, str]:
        return {**os.environ, "PATH": f"{self.programs}:{os.environ['PATH']}"}

    def tokens(self, texts: list[str]) -> list[int]:
        """The o200k_base count of each text."""
        script = """const encoding = require("js-tiktoken").getEncoding("o200k_base");
            const texts = JSON.parse(require("fs").readFileSync(0, "utf8"));
            console.log(JSON.stringify(texts.map((text) => encoding.encode(text, [], []).length)));"""
        command = [str(self.programs / "node"), "-e", script]
        counts: list[int] = json.loads(
            subprocess.check_output(command, cwd=self.cache, input=json.dumps(texts), text=True)
        )
        return counts


def prepare(cache: Path, scratch: Path, portolan: Path | None) -> Machine:
    browser = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    if not browser:
        raise Missing("install Chromium first (Debian: apt-get install chromium-headless-shell)")
    if not portolan:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
        portolan = ROOT / "target/release/portolan"
    # One wrapper gives every tool the same browser, cut off from all but loopback.
    flags = [LOOPBACK_ONLY, "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    wrapper = scratch / Path(browser).name
    wrapper.write_text(f'#!/bin/sh\nexec {shlex.join([browser, *flags])} "$@"\n')
    wrapper.chmod(0o755)
    machine = Machine(cache, scratch, portolan.resolve(), wrapper)

    pins = cache / "pins"
    if not pins.exists() or pins.read_text() != repr(PACKAGES + PROGRAMS):
        if not shutil.which("micromamba"):
            raise Missing("install micromamba first: it brings Node 24 and Gitea from conda-forge")
        cache.mkdir(parents=True, exist_ok=True)
        subprocess.run(["micromamba", "create", "-qyp", cache / "programs", "-c", "conda-forge", *PROGRAMS], check=True)
        (cache / "package.json").write_text("{}")
        install = ["npm", "install", "--silent", "--ignore-scripts", *PACKAGES]
        subprocess.run(install, cwd=cache, env=machine.environment(), check=True)
        pins.write_text(repr(PACKAGES + PROGRAMS))
    return machine
