"""Neo4j Browser, in a real browser."""

from urllib.parse import urlsplit

import pytest

from graphdb.queries import saved_queries
from tests.browser import CHROMIUM, ask, open_evidence, signed_in
from tests.results import load_clinic, write_runs


@pytest.mark.skipif(not CHROMIUM, reason="needs Chromium")
def test_two_clicks_lead_from_a_prediction_to_its_papers_and_nothing_leaves_the_machine(graph, file, local_server):
    if graph.driver.get_server_info().address.port != local_server.running().bolt_port:
        pytest.skip("the guide is the local server's")
    load_clinic(graph, file)
    write_runs(graph)
    with signed_in(local_server) as (page, addresses):
        details = open_evidence(page, "CAUSES")
        details.get_by_text("pmids").wait_for()
        assert "12" in details.inner_text()
        assert page.locator("g.node circle[fill='#0072B2']").count()
        ask(page, "What happened next?")
        page.get_by_text("false_alarms", exact=True).first.wait_for()
    assert {urlsplit(address).hostname for address in addresses} - {None} == {"127.0.0.1"}


def test_the_files_for_ones_own_browser_are_the_saved_queries(kg, tmp_path):
    kg("db", "files", tmp_path)
    assert {file.stem: file.read_text() for file in tmp_path.glob("*.cypher")} == {
        name: saved.text for name, saved in saved_queries().items()
    }
    (tmp_path / "medkg.grass").write_text("mine")
    assert "differs from ours" in kg.error("db", "files", tmp_path)
