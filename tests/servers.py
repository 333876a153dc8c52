"""A real `tactlab serve`, for tests and benchmarks."""

import json
import os
import re
import secrets
import signal
import subprocess
import sys
import time
from contextlib import nullcontext
from pathlib import Path

import httpx
import psutil
from websockets.sync.client import connect

from tactlab import Client

TACTLAB = str(Path(sys.executable).with_name("tactlab"))
TOKEN = "a-token-for-tests"


def eventually(check, timeout=120.0):
    """The first true value of `check()`. The timeout only keeps a failure from hanging."""
    start = time.monotonic()
    while not (value := check()):
        waited = time.monotonic() - start
        assert waited < timeout, "the condition never became true"
        time.sleep(min(0.03 + waited / 20, 0.15))  # asking takes CPU from what is awaited
    return value


def bearer(token):
    return {"Authorization": f"Bearer {token}"} if token else {}


def is_gone(process):
    try:
        if not process.is_running():
            return True
        # Its parent cannot tell that it has ended until its other threads have too.
        return process.status() == psutil.STATUS_ZOMBIE and process.num_threads() <= 1
    except psutil.NoSuchProcess:
        return True


class Server:
    """Use it in a `with`. `start` after `kill` or `stop` serves the same data on the same port."""

    def __init__(self, data, rigs=(), arguments=(), env=None, database=None, log=None):
        self.data = Path(data)
        self.database = database
        self.log = log
        self.token = TOKEN
        self.port = 0
        self.arguments = [*(part for rig in rigs for part in ("--rig", str(rig))), *arguments]
        self.arguments += ["--db", database] if database else []
        # Its own list of running rigs, so that `tactlab stop` in a test reaches no other server.
        state = str(self.data.with_name(self.data.name + "-state"))
        own = {"TACTLAB_TOKEN": TOKEN, "TACTLAB_DB": "", "XDG_STATE_HOME": state}
        self.env = {**os.environ, **own, **(env or {})}

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def start(self):
        command = [TACTLAB, "serve", "--data", str(self.data), "--port", str(self.port)]
        with self.log.open("a") if self.log else nullcontext() as log:
            self.process = subprocess.Popen(
                [*command, *self.arguments],
                env=self.env,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        with self.process.stdout as output:
            self.link = next((line for line in output if line.startswith("Open ")), "")
        assert self.link, "the server did not start"
        self.url, port = re.search(r"http://[\d.]+:(\d+)", self.link).group(0, 1)
        self.port = int(port)
        self.client = Client(self.url, self.token)
        self.http = self.http_as(self.token)
        self.http.get("/api/health").raise_for_status()
        return self

    def stop(self):
        self.process.send_signal(signal.SIGCONT)
        self.process.terminate()
        return self.process.wait(60)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def cli(self, *arguments):
        env = {**self.env, "TACTLAB_URL": self.url}
        return subprocess.run(
            [TACTLAB, *map(str, arguments)], env=env, capture_output=True, text=True
        )

    def http_as(self, token):
        return httpx.Client(base_url=self.url, headers=bearer(token), timeout=60)

    def socket_as(self, token, path, **options):
        url = f"ws://127.0.0.1:{self.port}{path}"
        return connect(url, additional_headers=bearer(token), max_size=None, **options)

    def issue(self, role):
        return self.client.create_token(f"{role} {secrets.token_hex(4)}", role)

    def descendants(self, module=""):
        """Those that run a module whose name starts with `module`."""
        found = psutil.Process(self.process.pid).children(recursive=True)
        alive = [process for process in found if not is_gone(process)]
        return [p for p in alive if any(part.startswith(module) for part in p.cmdline())]

    def rig_process(self, rig):
        entries = Path(self.env["XDG_STATE_HOME"]).glob("tactlab/rig-*.json")
        pids = [e["pid"] for e in (json.loads(p.read_text()) for p in entries) if e["rig"] == rig]
        return next(process for process in self.descendants() if process.pid in pids)

    def finish(self, kind, **fields):
        """Submit a run, and return it once it has succeeded."""
        run = self.client.wait(self.client.submit(kind, **fields).id, timeout=300)
        assert run.state == "succeeded", [event.message for event in self.client.log(run.id)]
        return run

    def clear(self):
        """Cancel all studies and runs, and resume all rigs."""
        for study in self.client.studies():
            if study.state == "running":
                self.http.post(f"/api/studies/{study.id}/cancel")
        for run in reversed(self.client.queue()):
            self.http.post(f"/api/runs/{run.id}/cancel")
        for rig in self.client.rigs():
            self.client.resume_rig(rig.id)
            eventually(lambda rig=rig: self.client.rig(rig.id).state == "idle")
