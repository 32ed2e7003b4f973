"""Helpers for the tests of the web app and the report: a real server, and reading what is on screen."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlencode

import pandas as pd
import pytest
import requests

HOSTILE = "<img src=x onerror=window.hacked=1></script>"


@dataclass
class Served:
    """A running `yeti-db serve`, with a temporary folder of its own."""

    process: subprocess.Popen
    address: str
    db: Path
    temporary: Path

    @property
    def origin(self):
        return self.address.partition("/?")[0]

    def at(self, page, **parameters):
        return f"{self.address}#/{page}?{urlencode(parameters)}"

    def post(self, path, headers=None, **content):
        headers = {"X-Token": self.address.partition("token=")[2]} | (headers or {})
        return requests.post(f"{self.origin}/{path}", headers=headers, timeout=120, **content)

    def ask(self, question, **given):
        response = self.post(f"ask/{question}", json=given)
        assert response.ok, response.text
        return response.json()["answer"]

    def start(self, kind, files=None, **options):
        return self.post(f"jobs/{kind}", files=files, data={"options": json.dumps(options)})

    def ended_job(self):
        until(lambda: self.ask("job")["state"] != "running")
        return self.ask("job")

    def uploads(self):
        return [file for file in self.temporary.rglob("*") if file.is_file()]


def until(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def served(db, *options, **environment):
    temporary = Path(db).absolute().parent / "temporary"
    temporary.mkdir(exist_ok=True)
    own = {"TMPDIR": str(temporary), "YETI_CACHE": str(temporary.parent / "cache"), "YETI_MIRROR": "unset://mirror"}
    command = [Path(sys.executable).with_name("yeti-db"), "serve", "--port", "0", "--db", db]
    with subprocess.Popen(
        [*command, *(options or ["--no-browser"])],
        env=os.environ | own | environment,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield Served(process, process.stdout.readline().strip(), Path(db), temporary)
        finally:
            process.terminate()


def frame(table):
    return pd.DataFrame(table["rows"], columns=table["columns"])


def settled(page):
    """Wait until the page has answered the latest change of its address, and waits for nothing more."""
    page.evaluate("new Promise((resume) => setTimeout(resume, 20))")
    page.wait_for_function(
        "() => document.querySelector('main[aria-busy=false]') && !document.querySelector('.waiting')"
    )
    return page


def visit(page, address):
    page.goto(address)
    return settled(page)


def on_screen(holder):
    """The text of the first table in a part of the page."""
    titles, *cells = holder.locator("table").first.evaluate(
        "(table) => [...table.rows].map((row) => [...row.cells].map((cell) => cell.textContent))"
    )
    return pd.DataFrame(cells, columns=[title.replace(" ", "_") for title in titles])


def card(page, title):
    return page.locator(".card", has=page.get_by_role("heading", name=title))


def assert_shows(shown, expected):
    """Every column on screen holds the first of the expected rows, to four digits."""
    assert 0 < len(shown) <= len(expected)
    for column, cells in shown.items():
        for cell, value in zip(cells, expected[column].tolist(), strict=False):
            if isinstance(value, bool):
                assert cell == ("yes" if value else "no")
            elif pd.isna(value):
                assert cell == ""
            elif isinstance(value, str):
                assert cell == value
            else:
                assert float(cell) == pytest.approx(value, rel=6e-4, abs=0), column


def drawn_genes(page):
    return set(page.locator(".gene").all_text_contents())


def click_edge(page):
    """Click on the middle of a line that no gene covers, and return the title of the panel that opens."""
    spot = page.evaluate(
        """() => [...document.querySelectorAll(".edges path")].reverse()
        .map((path) => path.getPointAtLength(path.getTotalLength() / 3).matrixTransform(path.getScreenCTM()))
        .map(({x, y}) => [x, y]).find((at) => document.elementFromPoint(...at).tagName === "svg")"""
    )
    page.mouse.click(*spot)
    return settled(page).inner_text("aside h2").split()


def downloaded(page, label):
    with page.expect_download() as download:
        page.get_by_role("button", name=label, exact=True).first.click()
    download.value.save_as(download.value.suggested_filename)
    return Path(download.value.suggested_filename)
