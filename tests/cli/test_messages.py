import signal
import socket
import subprocess
import sys

import pytest

RECORDS = "patient,visit,time,system,code\np,a,1,icd9cm,042\np,b,2,icd9cm,042\n"


def test_a_missing_file_is_reported_before_any_server_starts(kg, tmp_path):
    assert kg.error("load", "records", "absent.csv") == "Error: absent.csv does not exist. Check the path."
    assert not kg.json("db", "status")["running"]


def test_a_wrong_password(kg, graph, monkeypatch):
    monkeypatch.setenv("NEO4J_PASSWORD", "not-this-one")
    message = kg.error("status")
    assert "refused the password" in message
    assert "not-this-one" not in message


def test_an_unreachable_server(kg, monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{deaf.getsockname()[1]}")
        assert "Cannot reach Neo4j at bolt://127.0.0.1" in kg.error("status")


def test_a_failed_download(kg, monkeypatch, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setenv("KG_MAVEN_MIRROR", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        monkeypatch.setenv("KG_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        assert "Could not download Neo4j" in kg.error("db", "start")


def test_mistakes_about_the_data(kg, graph, file):
    assert "No patients are loaded" in kg.error("train", "har")
    kg("load", "records", file("tiny.csv", RECORDS))
    assert "too small to train on" in kg.error("train", "har")
    assert "No knowledge named 'nope'" in kg.error("train", "har", "--source", "nope")
    assert "There is no visit 'z'" in kg.error("subgraph", "z")
    assert "Nothing named 'z' is loaded" in kg.error("unload", "z")
    assert "Invalid input" in kg.error("query", "MATCH (n RETURN n")
    kg("load", "records", file("tiny.csv", RECORDS), "--cohort", "again")
    assert "Choose with --cohort: again, tiny" in kg.error("train", "har")
    assert "Choose with --cohort: again, tiny" in kg.error("subgraph", "a")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train bert", "Choose from: har, "),
        ("train har --items drugs", "only to --task topn"),
        ("train lstm --control none", "reads no knowledge graph"),
        ("train har --set batch=0", "greater than or equal to 1"),
        ("train har --set batch=many", "valid integer"),
        ("predict absent --records a.csv --out b.csv", "There is no run 'absent'"),
        ("train har --task topn", "Choose from: diagnosis"),
        ("train har --preset best", "Choose from: default, paper"),
        ("train har --backbone gru", "Choose from: lstm"),
        ("train lstm --hops 2", "--hops does not apply to lstm"),
        ("train har --device cuda:99", "There is no device"),
        ("train har --hops 4", "--hops"),
        ("evaluate absent", "There is no run 'absent'"),
        ("writeback absent", "There is no run 'absent'"),
        ("query timeline --param patient", "KEY=VALUE"),
        ("query timeline --param patient:=x", "is not JSON"),
    ],
)
def test_mistakes_in_options(kg, command, message):
    assert message in kg.error(*command.split())


def test_an_empty_query(kg):
    assert "There is no saved query ''" in kg.error("query", "")


def test_ctrl_c_during_a_query_ends_it_quietly(kg, graph):
    slow = "UNWIND range(1, 3000000) AS a UNWIND range(1, 3000) AS b RETURN sum(a % b) AS slow"
    # A test run in the background hands down a SIGINT that is ignored.
    script = "import signal, cli.main; signal.signal(signal.SIGINT, signal.default_int_handler); cli.main.main()"
    command = [sys.executable, "-c", script, "query", slow]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and slow not in [row["currentQuery"] for row in kg.query("SHOW TRANSACTIONS")]:
            pass
        process.send_signal(signal.SIGINT)
        assert (process.communicate(), process.returncode) == (("", ""), 130)


def test_a_parameter_is_text_unless_it_is_given_as_json(kg, graph):
    assert kg.json("query", "RETURN $a AS a, $b AS b", "--param", "a=007", "--param", "b:=7") == [{"a": "007", "b": 7}]


def test_users_text_is_printed_as_text(kg, graph):
    assert "[red]x[/bad]\\x1b[2J" in kg("query", "RETURN $text AS text", "--param", "text=[red]x[/bad]\x1b[2J")


def test_the_saved_queries_are_listed_without_a_server(kg):
    assert "run patient [visit=last] [top=5]" in kg("query")


def test_the_users_own_server_is_never_stopped(kg, graph):
    assert "not running" in kg("db", "stop")
    assert kg.json("db", "status")["server"] == "own"


def test_help_imports_nothing_heavy():
    script = "import sys, cli.main; print({'torch', 'pandas', 'neo4j', 'numpy', 'duckdb'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
