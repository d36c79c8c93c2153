import re
from pathlib import Path

import neo4j
import pytest

import cypher

PATHS = sorted(f"{file.parent.name}/{file.stem}" for file in Path(cypher.__file__).parent.glob("*/*.cypher"))


@pytest.mark.parametrize("path", PATHS)
def test_every_statement_opens_with_its_purpose(path):
    assert re.match(r"// [A-Z].+\n", cypher.query(path).text)


@pytest.mark.parametrize("saved", cypher.folder("explore").values(), ids=lambda saved: saved.name)
def test_a_saved_query_declares_exactly_the_parameters_that_it_uses(saved):
    body = re.sub(r"//.*", "", saved.text)
    assert set(saved.parameters) == set(re.findall(r"\$(\w+)", body))


def scans_in_a_loop(plan, in_loop=False):
    operator = plan["operatorType"]
    found = [operator] if in_loop and "Scan" in operator else []
    for place, child in enumerate(plan.get("children", [])):
        found += scans_in_a_loop(child, in_loop or (place == 1 and re.search("Apply|Foreach", operator)))
    return found


def test_the_server_finds_nothing_deprecated_and_plans_no_scan_for_each_row(graph, account):
    with graph.sole_writer():
        pass
    with neo4j.GraphDatabase.driver(account[0], auth=("neo4j", account[1])) as driver, driver.session() as session:
        for path in PATHS:
            summary = session.run(f"EXPLAIN {cypher.query(path).text}").consume()
            assert scans_in_a_loop(summary.plan) == [], path
            statuses = summary.gql_status_objects
            assert [s.status_description for s in statuses if s.raw_classification == "DEPRECATION"] == [], path
