import numpy as np
import pytest

from ml.studies.intervals import figures
from ml.studies.verdicts import findings, on_the_best, on_the_graph
from tests.ml.studies.simulated import simulated

SCOPES = {"overall": "all", "on rare codes": "rare", "on new codes": "new"}


def measured(truths, **options):
    metrics = list(SCOPES.values())
    return figures(simulated(np.random.default_rng(0), truths, metrics=metrics, **options), metrics)


def judged(real, bare, shuffled, seeds=5, **options):
    truths = {"m": np.array(real), "m, no graph": bare, "m, shuffled graph": shuffled}
    return findings(measured(truths, seeds=seeds, **options), ["m"], SCOPES, seeds)


@pytest.mark.parametrize(
    ("real", "bare", "shuffled", "effect"),
    [
        (0.6, 0.5, 0.5, "helped"),
        (0.6, 0.5, 0.6, "unclear"),
        (0.6, 0.6, 0.5, "unclear"),
        (0.5, 0.4, 0.6, "unclear"),
        (0.5, 0.6, 0.5, "hurt"),
    ],
)
def test_the_graph_must_beat_both_controls(real, bare, shuffled, effect):
    assert [finding.effect for finding in judged(real, bare, shuffled)] == [effect] * 3


def test_the_sentence_takes_each_scope_by_itself():
    found = judged([0.5, 0.6, 0.5], 0.5, 0.5)
    assert on_the_graph("m", found, 3) == (
        f"For m, the knowledge graph helped on rare codes (rare {found[1].gains['none'].value:+.4f} against no graph), "
        "and did not clearly help overall or on new codes."
    )
    assert found[1].p == pytest.approx(3 * max(gain.p for gain in found[1].gains.values()))


def test_a_gain_within_the_spread_between_seeds_is_no_finding():
    assert {finding.effect for finding in judged(0.53, 0.5, 0.5, patients=2000, seed_spread=0)} == {"helped"}
    assert {finding.effect for finding in judged(0.53, 0.5, 0.5, patients=2000, seed_spread=0.04)} == {"unclear"}


def test_too_few_seeds_or_patients_give_no_verdict():
    for found in (judged(0.7, 0.5, 0.5, seeds=1), judged(0.7, 0.5, 0.5, patients=9)):
        assert {finding.effect for finding in found} == {"untested"}
    assert "One seed cannot tell" in on_the_graph("m", found, 1)
    assert "too few test patients" in on_the_graph("m", found, 3)


def test_the_best_model_is_named_with_those_that_it_does_not_clearly_beat():
    found = measured({"a": 0.4, "b": 0.61, "c": 0.6}, seed_spread=0.02, seeds=5)
    assert (
        on_the_best(found, ["a", "b"], "all", 5) == "The highest all is that of b, clearly ahead of every other model."
    )
    assert on_the_best(found, ["a", "b", "c"], "all", 5).endswith(
        ("not clearly ahead of c.", "not clearly ahead of b.")
    )
