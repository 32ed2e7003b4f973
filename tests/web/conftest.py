import shutil

import pytest
from pages import served
from support import browser_page


@pytest.fixture(scope="session")
def site(both, tmp_path_factory):
    """A server on a copy of `both`. Tests may add networks to it."""
    with served(shutil.copy(both.path, tmp_path_factory.mktemp("site") / "site.duckdb")) as running:
        yield running


@pytest.fixture(scope="module")
def _tab():
    with browser_page("http://127.0.0.1:") as page:
        page.set_default_timeout(120_000)
        yield page


@pytest.fixture
def page(_tab):
    """A blank tab. The test fails on a script's error or a request to another host, but not on a refusal."""
    _tab.goto("about:blank")
    _tab.set_viewport_size({"width": 1400, "height": 1000})
    _tab.faults.clear()
    yield _tab
    assert [fault for fault in _tab.faults if not fault.startswith("Failed to load resource")] == []
