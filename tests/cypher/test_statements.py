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


@pytest.mark.parametrize("path", PATHS)
def test_no_lookup_is_left_to_stale_statistics(path):
    body = re.sub(r"//.*", "", cypher.query(path).text)
    assert not re.search(r"USING INDEX (?!SEEK)|UNWIND[\s\S]*MERGE", body)


def test_the_server_compiles_every_statement_and_finds_nothing_deprecated(graph, account):
    with graph.sole_writer():  # which creates the indexes
        pass
    driver = neo4j.GraphDatabase.driver(account[0], auth=("neo4j", account[1]))
    with driver, driver.session(notifications_disabled_classifications=["GENERIC", "UNRECOGNIZED"]) as session:
        for path in PATHS:
            statuses = session.run(f"EXPLAIN {cypher.query(path).text}").consume().gql_status_objects
            assert [s.status_description for s in statuses if s.raw_classification == "DEPRECATION"] == [], path
