import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb.sources.code_systems import SYSTEMS, usual_form


@pytest.mark.parametrize(
    ("system", "given_code", "usual"),
    [
        ("icd9cm", "4280", "428.0"),
        ("icd9cm", "0042", "004.2"),
        ("icd9cm", "042", "042"),
        ("icd9cm", "42", None),
        ("icd9cm", "38.9", "038.9"),
        ("icd9cm", "E8801", "E880.1"),
        ("icd10cm", "E8801", "E88.01"),
        ("icd9cm", "v1582", "V15.82"),
        ("icd9proc", "4019", "40.19"),
        ("icd10pcs", "02hv33z", "02HV33Z"),
        ("ndc", "0002-8215-01", "00002821501"),
        ("drug", " Insulin   Glargine", "insulin glargine"),
        ("drug", "Parace\u0301tamol", "parac\xe9tamol"),
        ("snomed", "007a", "007a"),
    ],
)
def test_usual_form(system, given_code, usual):
    assert usual_form(system, given_code) == usual


@given(st.sampled_from(sorted(SYSTEMS)), st.from_regex(r"[EVA0-9]\d{0,3}\.?\d{0,2}", fullmatch=True))
def test_the_usual_form_is_its_own_usual_form(system, code):
    usual = usual_form(system, code)
    assert usual is None or usual_form(system, usual) == usual
