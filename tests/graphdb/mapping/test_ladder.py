import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb.mapping import icd
from graphdb.mapping.ladder import climb
from graphdb.mapping.maps import Key, Maps
from graphdb.sources.code_names import cms_titles
from graphdb.sources.code_systems import usual_form


def key(text):
    system = "icd10cm" if text[0].isalpha() else "icd9cm"
    return Key(*text.split()) if " " in text else Key(system, text)


def maps_of(*codes, names=(), generic=()):
    """Each code has a concept whose id is the code."""
    maps = Maps()
    maps.add_concepts([*codes, *names], [*codes, *names], generic)
    for code in codes:
        maps.add(key(code), cui=code)
    return maps


@pytest.mark.parametrize(
    ("code", "mapped", "how", "concepts"),
    [
        ("N17.9", ["N17.9", "584.9", "N17"], "exact", ["N17.9"]),
        ("N17.9", ["584.9", "N17"], "equivalent", ["584.9"]),
        ("584.9", ["N17.9"], "equivalent", ["N17.9"]),
        ("I10", ["401.0", "401"], "equivalent", ["401"]),  # not malignant hypertension, the mappings' first choice
        ("E78", ["272"], "equivalent", ["272"]),
        ("R10", ["789.0", "789.6"], "equivalent", ["789.0"]),  # tenderness has the most leaves, pain the most branches
        ("414.01", ["414.0", "414"], "relative", ["414.0"]),
        ("I50.32", ["428.3", "I50"], "relative", ["428.3"]),
        ("285.1", ["285.9"], "relative", ["285.9"]),  # anemia, unspecified
        ("J44", ["496", "493"], "relative", ["496"]),
        ("276", ["276.0", "276.2", "276.3", "276.7"], "narrower", ["276.0", "276.2", "276.3", "276.7"]),
        ("icd9proc 38.93", ["icd9proc 38.9", "038.9"], "relative", ["icd9proc 38.9"]),
        ("icd10pcs 02HV33Z", ["icd10pcs 02HV"], "relative", ["icd10pcs 02HV"]),
    ],
)
def test_a_code_takes_the_closest_rung(code, mapped, how, concepts):
    assert [(link.how, link.concept) for link in climb(key(code), maps_of(*mapped))] == [(how, c) for c in concepts]


@pytest.mark.parametrize(
    ("code", "mapped"),
    [
        ("276.1", ["276.7"]),  # hyponatremia is not hyperkalemia
        ("R00.1", ["R00.0"]),  # nor is a slow heart "tachycardia, unspecified"
        ("997.31", ["997.00"]),
        ("276", ["276.7"]),  # one branch in ten does not stand for the category
        ("icd9cm E880.1", ["E88.01"]),  # a fall, and a metabolic disorder
        ("local 428.0", ["428.0", "local 428"]),
    ],
)
def test_no_link_is_better_than_a_wrong_one(code, mapped):
    assert climb(key(code), maps_of(*mapped)) == []


def test_a_concept_that_no_source_holds_is_passed_over():
    maps = maps_of("428")
    maps.add(key("428.0"), cui="C9999999")
    assert climb(key("428.0"), maps) == [("428", "relative", "icd9cm 428")]


def test_a_generic_concept_stands_only_for_its_own_code():
    maps = maps_of("428", generic=["428"])
    assert climb(key("428.0"), maps) == []
    assert climb(key("428"), maps) == [("428", "exact", None)]


def test_a_concept_named_as_the_code_is_comes_before_a_relative():
    maps = maps_of("585", names=["Kidney Diseases, Chronic", "Kidney Diseases"])
    assert climb(key("585.9"), maps) == [("Kidney Diseases, Chronic", "name", "icd9cm 585.9")]


@pytest.mark.parametrize("system", ["icd9cm", "icd10cm"])
def test_any_code_reaches_its_category_and_stays_in_its_family(system):
    @given(st.sampled_from(sorted(cms_titles(system))))
    def check(undotted):
        code = Key(system, usual_form(system, undotted))
        *_, category = family = icd.lineage(code)
        assert all(code.code.startswith(relative.code) for relative in family)
        assert all(one.code.startswith(category.code) for one in icd.unspecified(category) + icd.children(category))
        assert all(other.system != system for other in icd.equivalents(code))
        assert [link.concept for link in climb(code, maps_of(" ".join(category)))] == [" ".join(category)]

    check()
