import csv
import gzip
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb.errors import GraphError
from graphdb.sources import delimited, stage
from graphdb.sources.stage import open_stage
from graphdb.sources.tables import Layout, fitting_layout

PLAIN = Layout(("a", "b"))
DUMP = Layout(("a", "b"), without_header=("a", "b"), escape="\\")


def staged(path, layout=PLAIN):
    with open_stage() as stage:
        stage.read("given", path, layout)
        rejected = stage.db.sql("SELECT line, reason FROM rejected ORDER BY line").fetchall()
        return stage.db.sql("FROM given ORDER BY line").fetchall(), rejected


@given(
    rows=st.lists(st.lists(st.text('x,"\n\xe9', max_size=5).map("<{}>".format), min_size=3, max_size=3), max_size=8),
    block=st.integers(1, 60),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_rows_keep_their_cells_and_line_numbers_wherever_blocks_end(file, monkeypatch, rows, block, line_end):
    monkeypatch.setattr(delimited, "PIECE_BYTES", block)
    monkeypatch.setattr(delimited, "PIECES_A_BLOCK", 1)
    text, expected = io.StringIO("Title\n\na,note,b\n"), []
    text.read()
    for row in rows:
        expected.append((text.getvalue().count("\n") + 1, row[0], row[2]))
        csv.writer(text, lineterminator="\n").writerow(row)
    path = file("f.csv", text.getvalue().replace("\n", line_end))
    assert staged(path, Layout(("a", "b"), multiline=True)) == (expected, [])


def test_a_line_break_in_an_unwanted_column_shifts_no_line_number(file):
    rows, rejected = staged(file("f.csv", 'a,b,note\n1,2,"two\nlines"\n3\n4,5,\n'))
    assert (rows, [line for line, _ in rejected]) == ([(2, "1", "2"), (5, "4", "5")], [4])


@pytest.mark.parametrize("cell", [" x", "x ", "\tx\xa0", "\xa0x", "x"])
def test_cells_are_trimmed(file, cell):
    assert staged(file("f.csv", f"a,b\n{cell}, NA\n"))[0] == [(2, "x", None)]


def test_a_dump_loses_only_the_line_with_a_stray_quote(file):
    rows, rejected = staged(file("f.csv", '"0"\n"1","a\\"b"\n"2","c\\"\n"3","d"\n'), DUMP)
    assert rows == [(2, "1", 'a"b'), (4, "3", "d")]
    assert rejected == [(1, "fewer cells than the header"), (3, "unclosed quote")]


@pytest.mark.parametrize(
    ("name", "content", "layout"),
    [
        ("f.csv", "a,b\n1,2\n3,4\n5", PLAIN),
        ("f.csv", 'a,b\n1,2\n3,4\n5,"si', PLAIN),
        ("f.csv", '"1","2"\n"3","4"\n"5","si', DUMP),
        ("f.csv.gz", gzip.compress(b"a,b\n1,2\n3,4\n", mtime=0)[:-4], PLAIN),
    ],
    ids=range(4),
)
def test_a_file_that_is_cut_short_is_refused(file, name, content, layout):
    with pytest.raises(GraphError, match="cut short"):
        staged(file(name, content), layout)


def test_a_whole_last_row_needs_no_line_end(file):
    assert staged(file("f.csv", 'a,b\n1,"2"')) == ([(2, "1", "2")], [])


def test_a_hopeless_file_is_not_read_to_its_end(file, monkeypatch):
    monkeypatch.setattr(delimited, "PIECE_BYTES", 40)
    monkeypatch.setattr(delimited, "PIECES_A_BLOCK", 1)
    monkeypatch.setattr(stage, "_HOPELESS_ROWS", 5)
    with pytest.raises(GraphError, match=r": \d\d of \d\d rows are unusable"):
        staged(file("f.csv", "a,b\n" + "x\n" * 1000))


def test_the_folder_of_a_killed_load_is_cleared_away_and_that_of_a_live_one_is_not(file, tmp_path, monkeypatch):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    left_behind = file("medkg-stage-killed/in-use", "")
    with open_stage() as live, open_stage():
        assert (left_behind.parent.exists(), live.folder.exists()) == (False, True)


@pytest.mark.parametrize(("header", "fits"), [("B,a,c", 0), ("c;d;e", 1), ("c,e", 1), ("x", 0)])
def test_the_layout_that_fits_a_header(file, header, fits):
    layouts = [PLAIN, Layout(("c", "d", "e"))]
    assert fitting_layout(file("f.csv", header + "\n"), layouts) == layouts[fits]


def test_running_out_of_room_gets_a_remedy():
    with pytest.raises(GraphError, match="TMPDIR"), open_stage() as stage:
        stage.db.execute(
            "SET memory_limit = '5MB'; SET max_temp_directory_size = '1MB'; CREATE TABLE t AS FROM range(9000000)"
        )
