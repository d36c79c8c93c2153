"""The other knowledge encoders as their docstrings write them, one visit at a time and with every path listed."""

import torch
from torch.nn.functional import gelu


def gcn(model, embeddings, concept, state):
    sources, targets = model.knowledge.graph.edge_index
    adjacency = torch.eye(len(embeddings)).index_put((targets, sources), torch.tensor(1.0), accumulate=True).double()
    adjacency = adjacency / (adjacency.sum(dim=1, keepdim=True) * adjacency.sum(dim=0)).sqrt()
    layers = [lambda hidden, layer=layer: layer(adjacency @ hidden) for layer in model.layers]
    return _stacked(model, layers, embeddings)[concept] - embeddings[concept]


def rgcn(model, embeddings, concept, state):
    graph, count = model.knowledge.graph, len(embeddings)
    adjacency = embeddings.new_zeros(model.knowledge.relations, count, count)
    adjacency[graph.edge_type, graph.edge_index[1], graph.edge_index[0]] = 1
    adjacency = adjacency / adjacency.sum(dim=2, keepdim=True).clamp(min=1)
    layers = [
        lambda hidden, loop=loop, maps=maps: loop(hidden) + (adjacency @ hidden @ maps).sum(dim=0)
        for loop, maps in zip(model.loops, model.maps, strict=True)
    ]
    return _stacked(model, layers, embeddings)[concept] - embeddings[concept]


def dgrnn(model, embeddings, concept, state):
    graph = model.knowledge.graph
    is_heard = graph.edge_index[1] == concept
    neighbours, relations = embeddings[graph.edge_index[0, is_heard]], model.relations[graph.edge_type[is_heard]]
    query = model.of_target(embeddings[concept]) + model.of_state(state)
    scores = model.score((query + model.of_relation(relations) + model.of_source(neighbours)).tanh())
    return (1 - model.settings.self_weight) * (scores.softmax(dim=0) * neighbours).sum(dim=0)


def medpath(model, embeddings, concept, state):
    graph, relevance = model.knowledge.graph, model.relations @ model.relevance(state)
    edges = list(zip(*graph.edge_index.tolist(), graph.edge_type.tolist(), strict=True))
    paths, by_length = [(concept, [])], []
    for padding in model.paddings:
        paths = [(s, [r, *relations]) for start, relations in paths for s, o, r in edges if o == start]
        scores = [relevance[rs].sum() + model.transitions[rs[:-1], rs[1:]].sum() for _, rs in paths]
        values = [model.start(embeddings[s]) * model.steps[range(len(rs)), rs].prod(dim=0) for s, rs in paths]
        by_length.append(padding * (torch.stack(scores).softmax(dim=0) @ torch.stack(values) if paths else 0))
    by_length = torch.stack(by_length)
    heard = (by_length @ model.query(state) / model.settings.size**0.5).softmax(dim=0) @ by_length
    return (1 - model.settings.self_weight) * gelu(model.update(torch.cat([embeddings[concept], heard])))


def _stacked(model, layers, hidden):
    keep = model.settings.self_weight
    for layer in layers:
        hidden = keep * hidden + (1 - keep) * (layer(hidden) if layer is layers[-1] else layer(hidden).relu())
    return hidden


def visit_vector(gain, model, embeddings, visit, state):
    vector = 0 * embeddings.sum(dim=0)
    for code in model.inputs[[visit]].indices.tolist():
        gains = [gain(model, embeddings, concept, state) for concept in model.knowledge.links[[code]].indices.tolist()]
        vector = vector + model.codes[code] + sum(gains) / max(len(gains), 1)
    return vector
