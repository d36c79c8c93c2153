import pytest

from graphdb import writeback
from graphdb.queries import Question
from tests.graphs import snapshot
from tests.results import load_clinic, predictions, results


def stop_at(step):
    def progress(activity, done, total):
        if activity.startswith(step):
            raise KeyboardInterrupt

    return progress


def test_a_write_back_that_fails_midway_leaves_the_earlier_results(graph, file):
    load_clinic(graph, file)
    loaded = snapshot(graph)
    extra = "RECOMMENDED", *predictions("har")[1:]
    first, second = (results(graph, "r", "diagnosis", predictions(run), extra) for run in ("har", "lstm"))
    writeback.write(graph, second)
    with_second = snapshot(graph)
    writeback.write(graph, first)
    question = Question.of("predictions", {"run": "r", "patient": "ann"})
    answer = list(question.rows(graph))

    for step in ("Writing RECOMMENDED", "Replacing"):
        with pytest.raises(KeyboardInterrupt):
            writeback.write(graph, second, stop_at(step))
        assert list(question.rows(graph)) == answer != []
    writeback.write(graph, second)
    assert snapshot(graph) == with_second

    with pytest.raises(KeyboardInterrupt):
        writeback.write(graph, first, stop_at("Replacing"))
    assert writeback.remove(graph, "r")
    assert snapshot(graph) == loaded
