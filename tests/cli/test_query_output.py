import csv
import io
import json

from tests.graphs import run


def test_csv_holds_every_row_and_leaves_no_formula(kg, graph):
    texts = ["=1+1", " @SUM(A1)", "-2+3", "-\n=1", "-1.5", 'a,"b"\nc']
    printed = kg(
        "query", "UNWIND $texts AS text RETURN text AS `=name`, -2 AS number, [true, null] AS list, null AS nothing",
        "--param", "texts:=" + json.dumps(texts), "--csv",
    )  # fmt: skip
    header, *rows = csv.reader(io.StringIO(printed))
    assert header == ["'=name", "number", "list", "nothing"]
    assert [row[0] for row in rows] == [*(f"'{text}" for text in texts[:4]), *texts[4:]]
    assert rows[0][1:] == ["-2", "[true, null]", ""]
    assert len(kg("query", "UNWIND range(1, 1500) AS n RETURN n", "--csv").splitlines()) == 1501
    assert "--json" in kg.error("query", "RETURN 1", "--csv", "--json")


def test_a_table_draws_a_path_with_its_arrows(kg, graph):
    run(graph, "CREATE ({name: 'a'})-[:TO {weight: 0.5}]->({name: 'b'})<-[:FROM]-({name: 'c'})")
    assert "(a)-[TO 0.5000]->(b)<-[FROM]-(c)" in kg("query", "MATCH path = ({name: 'a'})-->()<--() RETURN path")
