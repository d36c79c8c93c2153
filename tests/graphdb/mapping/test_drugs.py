from collections import Counter
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from graphdb.mapping.drug_names import DrugNames
from graphdb.mapping.drugs import Formulary
from graphdb.mapping.interactions import Entry, Interactions
from graphdb.mapping.maps import Key, Maps
from graphdb.schema import SEVERITIES

INDEX = {
    "N02BE01": "paracetamol", "N02AA05": "oxycodone", "M01AB05": "diclofenac", "M02AA15": "diclofenac",
    "S01BC03": "diclofenac", "S01EE01": "latanoprost", "B01AA03": "warfarin", "C09AA03": "lisinopril",
    "C09BA03": "lisinopril and diuretics", "C03CA01": "furosemide",
}  # fmt: skip


def drug(name):
    return Key("drug", name)


@pytest.fixture
def maps():
    maps = Maps()
    maps.add_concepts(["C1", "C2", "C3"], ["C1", "Oxycodone", "C3"])
    for atc, title in INDEX.items():
        maps.add(Key("atc", atc), title=title)
    maps.add(Key("atc", "N02BE01"), cui="C1")
    maps.add(drug("frusemide"), cui="C3")
    maps.add(Key("ndc", "00000000001"), rxcui="7")
    maps.add(Key("rxnorm", "7"), atc="C03CA01")
    maps.add(Key("gsn", "000002"), atc="B01AA03")
    return maps


@pytest.mark.parametrize(
    ("name", "ingredients", "route"),
    [
        ("Metoprolol Succinate XL", "metoprolol", None),
        ("losartan potassium", "losartan", None),
        ("potassium chl 20 mEq / 1000 mL D5 1/2 NS", "glucose, potassium chloride, sodium chloride", None),
        ("calcium acetate", "calcium acetate", None),
        ("Lasix", "furosemide", None),
        ("hydromorphone (dilaudid)", "hydromorphone", None),
        ("syringe (0.9% sodium chloride)", "sodium chloride", None),
        ("oxycodone-acetaminophen (5mg-325mg)", "acetaminophen, oxycodone", None),
        ("sulfameth/trimethoprim ds", "sulfamethoxazole, trimethoprim", None),
        ("zosyn", "piperacillin, tazobactam", None),
        ("salbutamol", "albuterol", None),
        ("acetylsalicylic acid", "aspirin", None),
        ("cefalexin", "cephalexin", None),
        ("erythromycin 0.5% ophth oint", "erythromycin", "ophthalmic"),
        ("heparin flush (10 units/ml)", "heparin", "flush"),
        ("nicotine patch", "nicotine", None),
        ("insulin syringe u-500", "", None),
        ("donepezil 5 mg or placebo", "", None),
        ("sterile diluent for flolan", "", None),
        ("calcium channel blocking agents", "", None),
        ("narcotics", "", None),
        ("bag", "", None),
    ],
)
def test_a_name_gives_its_ingredients_and_route(name, ingredients, route):
    reading = DrugNames().read(name)
    assert (", ".join(sorted(reading.ingredients)), reading.route) == (ingredients, route)


@given(st.text() | st.lists(st.sampled_from(["(", ")", "sodium", "for", "-", "5", "cream", "ns"])).map(" ".join))
def test_any_text_can_be_read(text):
    assert all(DrugNames([text]).read(text).ingredients)


@pytest.mark.parametrize(
    ("name", "atc"),
    [
        ("diclofenac sodium", {"M01AB05"}),
        ("diclofenac topical", {"M02AA15"}),
        ("latanoprost", {"S01EE01"}),
        ("lisinopril", {"C09AA03"}),
        ("percocet", {"N02AA05", "N02BE01"}),
    ],
)
def test_a_drug_has_the_atc_codes_of_its_route(maps, name, atc):
    assert Formulary(maps).identify(drug(name)).atc == atc


@pytest.mark.parametrize(
    ("key", "links"),
    [
        (drug("percocet"), [("C1", "name", "acetaminophen"), ("C2", "name", "oxycodone")]),
        (drug("frusemide"), [("C3", "exact", None)]),
        (Key("ndc", "00000000001"), [("C3", "ndc", "furosemide")]),
        (Key("ndc", "00000000002"), []),
    ],
)
def test_a_drug_reaches_the_concepts_of_its_ingredients(maps, key, links):
    formulary = Formulary(maps)
    assert formulary.links(key, formulary.identify(key)) == links


@pytest.mark.parametrize(
    ("name", "carried", "ingredients", "how"),
    [
        ("study pill a", {Key("ndc", "00000000001"): 9, Key("gsn", "000002"): 9}, {"furosemide"}, "ndc"),
        ("study pill b", {Key("ndc", "00000000009"): 9, Key("gsn", "000002"): 1}, {"warfarin"}, "gsn"),
        ("bag", {Key("gsn", "000002"): 5, Key("gsn", "000003"): 5}, set(), "name"),
        ("oxycodone", {Key("ndc", "00000000001"): 9}, {"oxycodone"}, "name"),
    ],
)
def test_where_the_name_says_nothing_most_prescriptions_decide(maps, name, carried, ingredients, how):
    maps.add(Key("gsn", "000003"), atc="C09AA03")
    maps.aliases[drug(name)] = Counter(carried)
    found = Formulary(maps).identify(drug(name))
    assert (found.ingredients, found.how) == (ingredients, how)


def interacting(maps, rows, keys, cohort=None):
    interactions = Interactions([(Entry(one, cohort), [other], [severity]) for one, other, severity in rows])
    formulary = Formulary(maps, interactions.names)
    matches = interactions.match({key: formulary.identify(key) for key in keys}, dict.fromkeys(keys, "c"), formulary)
    known = [key.code for key in matches]
    return {
        (key.code, known[other]): SEVERITIES[rank]
        for key, others, ranks in interactions.pairs(matches)
        for other, rank in zip(others, ranks, strict=True)
    }


def test_interactions_are_judged_between_ingredients_and_the_worst_counts(maps):
    rows = [("paracetamol", "warfarin", "moderate"), ("warfarin", "oxycodone", "minor")]
    assert interacting(maps, rows, [drug("coumadin"), drug("oxycodone hcl"), drug("percocet")]) == {
        ("coumadin", "oxycodone hcl"): "minor",
        ("coumadin", "percocet"): "moderate",
    }


def test_a_cream_does_not_share_the_interactions_of_the_tablet(maps):
    rows = [("diclofenac", "warfarin", "major"), ("diclofenac (topical)", "warfarin", "minor")]
    rows += [("latanoprost", "warfarin", "unknown")]
    names = ["warfarin", "diclofenac", "diclofenac cream", "diclofenac ophthalmic", "latanoprost ophthalmic"]
    assert interacting(maps, rows, list(map(drug, names))) == {
        ("warfarin", "diclofenac"): "major",
        ("warfarin", "diclofenac cream"): "minor",
        ("warfarin", "latanoprost ophthalmic"): "unknown",
    }


def test_a_row_of_atc_codes_joins_what_it_names_and_is_never_lifted_to_a_class(maps):
    keys = [drug("warfarin"), drug("diclofenac"), Key("atc", "B01A"), Key("atc", "M01A")]
    assert set(interacting(maps, [("B01AA03", "M01AB05", "major")], keys)) == {("warfarin", "diclofenac")}
    assert len(interacting(maps, [("B01A", "M01A", "major")], keys)) == 4
    assert set(interacting(maps, [("B01A", "M01A", "major")], keys, cohort="c")) == {("B01A", "M01A")}


INGREDIENTS = st.sampled_from(["aspirin", "codeine", "digoxin", "ibuprofen", "warfarin"])


@given(
    st.lists(st.tuples(INGREDIENTS, INGREDIENTS, st.sampled_from(SEVERITIES)), max_size=8),
    st.lists(st.frozensets(INGREDIENTS, min_size=1, max_size=2), unique=True, max_size=6),
)
def test_the_pairs_are_those_that_a_plain_search_finds(rows, mixtures):
    names = {" / ".join(sorted(mixture)): mixture for mixture in mixtures}
    expected = {}
    for (one, ones), (other, others) in combinations(names.items(), 2):
        if found := [s for a, b, s in rows if (a in ones and b in others) or (b in ones and a in others)]:
            expected[one, other] = max(found, key=SEVERITIES.index)
    assert interacting(Maps(), rows, list(map(drug, names))) == expected
