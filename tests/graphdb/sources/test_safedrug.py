import os
import pickle
import subprocess
import sys

import dill
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from graphdb.errors import GraphError
from graphdb.sources.pickles import plain, read_pickle
from graphdb.sources.safedrug import SafeDrug
from graphdb.sources.stage import open_stage

WORDS = {"diag_voc": ["4019", "0389", "E8801"], "pro_voc": ["4019", "0066"], "med_voc": ["N02B", "B01A", "A02B"]}
RECORDS = [[[[0, 1, 1], [0], [0, 1]], [[2], [], [2]]], [[[0], [1], [1]]]]
MATRIX = np.array([[0, 1, 0], [1, 0, 0], [1, 0, 1.0]])
# Run as a script, since dill then writes the class into the file.
WITH_DILL = f"""
import dill, sys

class Voc(object):
    def __init__(self, words):
        self.idx2word = dict(enumerate(words))

    def size(self):
        return len(self.idx2word)

with open(sys.argv[1], "wb") as file:
    dill.dump({{key: Voc(words) for key, words in {WORDS}.items()}}, file, protocol=int(sys.argv[2]))
"""


def vocabularies(**changes):
    return {key: {"idx2word": dict(enumerate(words))} for key, words in (WORDS | changes).items()}


@pytest.fixture
def folder(file, tmp_path):
    for name, content in {"records": RECORDS, "voc": vocabularies(), "ddi_A": MATRIX}.items():
        file(f"output/{name}_final.pkl", pickle.dumps(content))
    return tmp_path / "output"


@pytest.mark.parametrize("protocol", [2, 4])
def test_the_pipelines_files_give_its_cohort(read, folder, protocol):
    subprocess.run([sys.executable, "-c", WITH_DILL, folder / "voc_final.pkl", str(protocol)], check=True)
    assert b"_create_type" in (folder / "voc_final.pkl").read_bytes()
    cohort = read(SafeDrug(folder.parent))
    assert [visit[:3] for visit in cohort.visits] == [("0:0", "0", 1), ("0:1", "0", 2), ("1:0", "1", 1)]
    assert [f"{visit} {system} {code}" for visit, _, system, code in cohort.records] == [
        "0:0 icd9cm 038.9", "0:0 icd9cm 401.9", "0:0 atc B01A", "0:0 atc N02B", "0:0 icd9proc 40.19",
        "0:1 icd9cm E880.1", "0:1 atc A02B",
        "1:0 icd9cm 401.9", "1:0 atc B01A", "1:0 icd9proc 00.66",
    ]  # fmt: skip
    assert (cohort.files[0].read, cohort.rejected) == (11, [])
    assert "not by time" in cohort.notes[0]


def test_the_matrix_gives_each_pair_once_and_may_be_missing(read, folder):
    with open_stage() as stage:
        SafeDrug(folder).read(stage)
        pairs = stage.db.execute("FROM interactions ORDER BY ALL").fetchall()
    assert pairs == [("A02B", "N02B", None), ("B01A", "N02B", None)]
    (folder / "ddi_A_final.pkl").unlink()
    assert "There is no ddi_A_final.pkl, so no interactions were read." in read(SafeDrug(folder)).notes


@given(
    arrays(st.sampled_from(["<f8", ">f4", "<i8", "u1", "?"]), array_shapes(max_dims=2), elements=st.integers(0, 1)),
    st.sampled_from("CF"),
    st.integers(0, 5),
    st.sampled_from([pickle, dill]),
)
def test_arrays_and_scalars_read_as_numpy_wrote_them(file, array, order, protocol, library):
    values = [np.asarray(array, order=order), array.flat[0], np.str_("0389")]
    found = read_pickle(file("f.pkl", library.dumps(values, protocol)))
    assert list(map(plain, found)) == [value.tolist() for value in values]


# Older releases of dill name a function as an attribute of a module that they import.
BY_ATTRIBUTE = b"cdill._dill\n_get_attr\n(cdill._dill\n_import_module\n(Vnumpy.core.multiarray\ntRV_reconstruct\ntR"


@pytest.mark.parametrize("named", [b"cnumpy.core.multiarray\n_reconstruct\n", BY_ATTRIBUTE], ids=["pickle", "dill"])
def test_arrays_of_numpy_1(file, named):
    written = pickle.dumps(MATRIX, 2).replace(b"cnumpy._core.multiarray\n_reconstruct\n", named)
    assert b"numpy.core.multiarray" in written
    assert plain(read_pickle(file("f.pkl", written))) == MATRIX.tolist()


@pytest.mark.parametrize("name", ["records", "voc", "ddi_A"])
def test_a_pickle_that_asks_to_run_something_is_refused(read, folder, name):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(folder / "ran"),)

    (folder / f"{name}_final.pkl").write_bytes(pickle.dumps(Call()))
    with pytest.raises(GraphError, match=rf"{name}_final\.pkl: it asks to run '\w+\.mkdir'"):
        read(SafeDrug(folder))
    assert not (folder / "ran").exists()


def test_what_dill_would_run_is_not_run(file, tmp_path):
    expression = f"__import__('os').mkdir({str(tmp_path / 'ran')!r})"
    read_pickle(file("f.pkl", f"cdill._dill\n_eval_repr\n(V{expression}\ntR."))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("records", pickle.dumps(RECORDS)[:-9], "must be a whole pickle"),
        ("records", b"", "must be a whole pickle"),
        ("records", {"a": 1}, "must list patients"),
        ("records", [[[[0], [0]]]], "three lists"),
        ("records", [[[[0], [-1], [0]]]], "procedure index that voc_final.pkl lacks"),
        ("records", [[[[[0]], [0], [0]]]], "diagnosis index"),
        ("records", [[RECORDS[1][0]] * 10_000] * 10_000, "over 50,000,000"),
        ("voc", [], "has no diag_voc"),
        ("voc", vocabularies(diag_voc=["4019", "I10", "E8801"]), "ICD-10 codes, such as I10"),
        ("ddi_A", np.zeros((2, 2)), "for the 3 drugs"),
        ("ddi_A", MATRIX.astype(object), "not a matrix of numbers"),
    ],
    ids=range(11),
)
def test_a_wrong_file_gets_a_message_that_names_the_cause(read, folder, name, content, message):
    (folder / f"{name}_final.pkl").write_bytes(content if isinstance(content, bytes) else pickle.dumps(content))
    with pytest.raises(GraphError, match=message):
        read(SafeDrug(folder))


def test_a_folder_without_the_pickles(read, tmp_path):
    with pytest.raises(GraphError, match=r"lacks records_final\.pkl"):
        read(SafeDrug(tmp_path))
