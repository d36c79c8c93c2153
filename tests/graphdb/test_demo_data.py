from graphdb.demo.medicine import ATC, CONDITIONS, INTERACTIONS


def test_the_demos_classes_and_interactions_are_about_its_own_drugs():
    drugs = {drug for condition in CONDITIONS.values() for drug in condition.drugs}
    assert set(ATC) == drugs
    assert {drug for *pair, _ in INTERACTIONS for drug in pair} <= drugs
