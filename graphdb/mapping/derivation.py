"""Read the loads' own rows, decide in memory what follows from them, and bring the graph into line."""

from collections.abc import Iterator, Mapping

import numpy as np
import pyarrow as pa

from graphdb.bulk import BulkWriter
from graphdb.connection import Graph
from graphdb.mapping.drugs import Drug, Formulary
from graphdb.mapping.edges import Fan, keep_current, set_properties
from graphdb.mapping.interactions import Interactions
from graphdb.mapping.ladder import climb
from graphdb.mapping.maps import Key, Link, Maps
from graphdb.mapping.reading import Code, concept_elements, read_codes, read_interactions, read_maps
from graphdb.progress import Progress
from graphdb.schema import SEVERITIES


def derive(graph: Graph, progress: Progress) -> None:
    """For a caller that holds the writers' lock. It reads no visit, and no edge of the knowledge graph."""
    progress("Linking codes to concepts", 0, None)
    graph.write("load/derive_concepts")
    if codes := read_codes(graph):
        _derive_codes(BulkWriter(graph, progress), codes)
    graph.write("load/delete_unclaimed")


def _derive_codes(bulk: BulkWriter, codes: list[Code]) -> None:
    maps = read_maps(bulk.graph)
    for code in codes:
        if code.given_name and code.kind != "medication":
            maps.titles[code.key] = code.given_name
    interactions = read_interactions(bulk.graph)
    medications = {code.key: code for code in codes if code.kind == "medication"}
    formulary = Formulary(maps, interactions.names) if medications else Formulary(Maps())
    drugs = {key: formulary.identify(key) for key, code in medications.items() if code.loads}
    classes = {key for drug in drugs.values() for _, key in drug.classes()}
    medications |= _create_classes(bulk, sorted(classes - medications.keys()))
    codes = [*(code for code in codes if code.kind != "medication"), *medications.values()]
    matches = interactions.match(drugs, {key: medications[key].loads for key in drugs}, formulary)

    def links_of(code: Code) -> list[Link]:
        if code.kind != "medication":
            return climb(code.key, maps) if code.loads else []
        if code.key in drugs:
            return formulary.links(code.key, drugs[code.key])
        return maps.exact(code.key) if code.key in classes else []

    links = {code.element: links_of(code) for code in codes}
    concepts = concept_elements(bulk, {link.concept for some in links.values() for link in some})
    keep_current(bulk, "MAPS_TO", (_link_fan(code, links[code.element], concepts) for code in codes))
    keep_current(bulk, "IN_CLASS", _class_fans(medications, drugs))
    keep_current(bulk, "DDI", _interaction_fans(medications, interactions, matches))

    def properties_of(code: Code) -> dict[str, object]:
        exact = [maps.concept_names[link.concept] for link in links[code.element] if link.how == "exact"]
        drug = drugs.get(code.key) if code.kind == "medication" else None
        return {
            "name": code.given_name or maps.titles.get(code.key) or min(filter(None, exact), default=code.key.code),
            "ingredients": sorted(drug.ingredients) if drug else None,
            "checked": code.key in matches if drug else None,
        }

    set_properties(bulk, [(code, properties_of(code)) for code in codes])


def _create_classes(bulk: BulkWriter, keys: list[Key]) -> dict[Key, Code]:
    table = pa.table({"system": [key.system for key in keys], "code": [key.code for key in keys]})
    elements = bulk.elements("Writing drug classes", "load/merge_codes", table, kind="medication", label="Medication")
    return {key: Code(element, "medication", key) for key, element in zip(keys, elements.to_pylist(), strict=True)}


def _link_fan(code: Code, links: list[Link], concepts: Mapping[str, str]) -> Fan:
    columns: dict[str, list[str | None]] = {"how": [link.how for link in links], "via": [link.via for link in links]}
    return Fan(code, [link.concept for link in links], [concepts[link.concept] for link in links], columns)


def _class_fans(medications: Mapping[Key, Code], drugs: Mapping[Key, Drug]) -> Iterator[Fan]:
    for key, code in medications.items():
        classes = drugs[key].classes() if key in drugs else []
        ends = [medications[end].element for _, end in classes]
        yield Fan(code, [end.code for _, end in classes], ends, {"level": [level for level, _ in classes]})


def _interaction_fans(
    medications: Mapping[Key, Code], interactions: Interactions, matches: Mapping[Key, list[int]]
) -> Iterator[Fan]:
    names = np.array([" ".join(key) for key in matches], object)
    elements = np.array([medications[key].element for key in matches], object)
    severities = np.array(SEVERITIES, object)
    for key, others, ranks in interactions.pairs(matches):
        columns = {"severity": severities[ranks].tolist()}
        yield Fan(medications[key], names[others].tolist(), elements[others].tolist(), columns)
    yield from (Fan(code, [], [], {"severity": []}) for key, code in medications.items() if key not in matches)
