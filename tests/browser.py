"""Drive Neo4j Browser in the system's Chromium. To renew the README's picture after `kg demo`:

uv run python -m tests.browser docs/evidence.png
"""

import shutil
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from graphdb.home import Home
from graphdb.server.local import LocalServer

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


@contextmanager
def signed_in(server):
    """The page, and the addresses that it has asked for."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM) as chromium:
        page, addresses = chromium.new_page(viewport={"width": 1900, "height": 900}), []
        page.set_default_timeout(90_000)
        page.on("requestfinished", lambda request: addresses.append(request.url))
        page.on("websocket", lambda socket: addresses.append(socket.url))
        page.on("requestfailed", lambda request: "csp" in request.failure or addresses.append(request.url))
        page.goto(server.running().browser_link)
        page.get_by_test_id("password").fill(server.password)
        page.get_by_test_id("connect").click()
        page.get_by_text("Parameters set").or_(page.get_by_text("Successfully set your parameters")).first.wait_for()
        yield page, addresses


def ask(page, question):
    page.get_by_text(question).click(force=True)  # the link's icon covers it


def open_evidence(page, predicate):
    """In two clicks, the details of a triple behind the guide's example."""
    ask(page, "Why this prediction?")
    edge = page.locator("g.relationship").filter(has_text=predicate).first.locator(".overlay")
    edge.wait_for()
    page.wait_for_timeout(1500)  # for the layout to settle
    page.mouse.move(660, 200)  # drag the picture out from under the panel of details
    page.mouse.down()
    page.mouse.move(450, 200, steps=4)
    page.mouse.up()
    edge.click(force=True)
    return page.get_by_test_id("vizInspector").first


if __name__ == "__main__":
    with signed_in(LocalServer(Home.locate(demo=True))) as (page, _):
        open_evidence(page, "PREDISPOSES")
        page.wait_for_timeout(1000)
        page.screenshot(path=sys.argv[1], clip={"x": 0, "y": 0, "width": 1900, "height": 612})
