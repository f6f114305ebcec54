"""One host and one browser for all of the console's checks. CHECK_HOST picks the host."""

import os
from collections.abc import Iterator

import pytest
from playwright.sync_api import Browser

import desk as desks
from browser import Tabs, chromium
from desk import Desk


@pytest.fixture(scope="package")
def desk(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Desk]:
    with desks.serve(os.environ["CHECK_HOST"], tmp_path_factory.mktemp("desk")) as served:
        yield served


@pytest.fixture(scope="package")
def browser() -> Iterator[Browser]:
    with chromium() as launched:
        yield launched


@pytest.fixture
def tabs(browser: Browser, desk: Desk) -> Iterator[Tabs]:
    opened = Tabs(browser, desk.host.url)
    yield opened
    opened.close()
    assert opened.faults == []
