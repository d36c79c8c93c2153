"""The docs' examples, run as they stand."""

import re
import shlex

import pandas as pd
import pytest
from safetensors.torch import load_file

from graphdb.demo import generate
from ml.models.backbones import BACKBONES
from tests.conftest import ROOT
from tests.ml.worlds import build, gradients, random_world

QUICK = {"train": ["--epochs", 2], "compare": ["--epochs", 1, "--jobs", 1], "importance": ["--edges", 3]}


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(params=["generated", "mimic"])
def data(request, kg, graph, tmp_path):
    """In place of the files that need a licence."""
    if request.param == "generated":
        paths = [source.path for source in generate(tmp_path, 200)[:3]]
    else:
        names = "mimic4_demo", "knowledge/open_triples.csv.gz", "knowledge/concept_map.csv.gz"
        paths = [request.getfixturevalue("shared_data") / name for name in names]
    kg("load", "records" if request.param == "generated" else "mimic", paths[0])
    kg("load", "triples", paths[1], "--predicate", "CAUSES,PREDISPOSES")
    kg("load", "concept-map", paths[2])
    return request.param


def test_the_study(kg, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    printed = {}
    for line in "".join(blocks("study.md", "sh")[1:]).splitlines():
        _, command, *arguments = shlex.split(line)
        printed[command] = kg(command, *arguments, *QUICK.get(command, []))
    if data == "mimic":
        steps = [(row["patients"], row["visits"]) for row in kg.json("cohort", "hf")["attrition"]]
        assert steps == [(100, 275), (24, 114), (24, 91)]
    assert "the knowledge graph" in printed["compare"]
    assert "sex F" in printed["evaluate"]
    assert re.search(r"-(CAUSES|PREDISPOSES)-> .* of 2", printed["importance"])
    assert pd.read_parquet("hf.parquet")["code"].str.fullmatch(r"\w{3,4}").all()
    assert "hf-0" in (tmp_path / "hf.html").read_text(encoding="utf-8")


def test_the_python_examples(graph, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(BACKBONES, "gru", None)  # so that it is taken out again
    names = {}
    exec("\n".join(blocks("python.md", "python")), names)
    assert names["predictions"].groupby("patient").size().tolist() == [5] * 150
    assert len(names["patients"])
    assert "backbone.cell.weight_hh" in load_file(names["own"].folder / "weights.safetensors")
    model = build("har", random_world(), backbone="gru")
    assert gradients(model, next(model.losses()).whole())["backbone.cell.weight_hh"].any()
    batch = names["batch"]
    assert batch.y.shape == (32, len(names["graphs"].labels))
    assert batch.validate()
    first = names["graphs"][0]
    seeds = {names["graphs"].concepts[place] for place in first.x[first.is_seed]}
    rows = graph.read("extract/visit_concepts", visit=first.visit, cohort="generated", sources=["generated_graph"])
    assert seeds == set(rows[0]["concepts"])


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *(ROOT / "docs").glob("*.md")]:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text(encoding="utf-8"))
                assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], page
