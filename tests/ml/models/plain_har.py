"""HAR as the paper writes it: a subgraph for each visit, a message for each edge, every node at every layer.

It reads a `Har`'s weights and shares none of its computation, so it can be its oracle.
"""

import torch
from torch.nn.functional import leaky_relu
from torch_geometric.utils import k_hop_subgraph, softmax


def patient_loss(model, patient):
    """Equation 10."""
    visits = model.task.cohort.visits_of([patient])
    predictions, loss = predict(model, visits[:-1]), model.codes.new_zeros(())
    for prediction, following in zip(predictions, visits[1:], strict=True):
        truth = torch.as_tensor(model.inputs[[following]].toarray()[0])
        if truth.any():
            loss = loss - (truth * prediction.log() + (1 - truth) * (1 - prediction).log()).sum()
    return loss / len(visits)


def predict(model, visits, attention=None):
    """The prediction after each of one patient's visits."""
    embeddings = concept_embeddings(model)
    state = cell = model.codes.new_zeros(model.settings.size)
    predictions = []
    for visit in visits:
        vector = visit_vector(model, embeddings, visit, state, attention)
        state, cell = model.backbone.cell(vector, (state, cell))
        logits = model.output(state)
        predictions.append(logits.softmax(dim=0) if model.settings.softmax else logits.sigmoid())
    return predictions


def concept_embeddings(model):
    """The mean of a concept's codes, or else its own row."""
    codes, concepts = (torch.as_tensor(axis).long() for axis in model.knowledge.links.nonzero())
    counts = torch.bincount(concepts, minlength=model.knowledge.graph.num_nodes)
    sums = model.codes.new_zeros(len(counts), model.settings.size).index_add(0, concepts, model.codes[codes])
    return (sums / counts.clamp(min=1)[:, None]).index_put((counts == 0,), model.concepts)


def visit_vector(model, embeddings, visit, state, attention):
    graph, links, keep = model.knowledge.graph, model.knowledge.links, model.settings.self_weight
    concepts_of = {code: links[[code]].indices.tolist() for code in model.inputs[[visit]].indices.tolist()}
    vector = keep ** len(model.layers) * model.codes[list(concepts_of)].sum(dim=0)
    seeds = sorted({concept for concepts in concepts_of.values() for concept in concepts})
    if not seeds:
        return vector
    nodes, edges, places, is_inside = k_hop_subgraph(
        seeds, model.settings.hops, graph.edge_index, relabel_nodes=True, num_nodes=graph.num_nodes
    )  # (1)
    types, order = graph.edge_type[is_inside].sort()
    hidden, edges = embeddings[nodes], edges[:, order]
    if model.settings.ablation == "no-state":
        state = torch.zeros_like(state)
    for layer in model.layers:
        received, relation_attention, node_attention = layer_pass(model, layer, hidden, edges, types, state)
        hidden = keep * hidden + (1 - keep) * received  # (8)
    gains = (hidden - keep ** len(model.layers) * embeddings[nodes])[places]
    for concepts in filter(None, concepts_of.values()):
        vector = vector + gains[[seeds.index(concept) for concept in concepts]].mean(dim=0)  # (9)
    if attention is not None:
        for (source, target), kind, of_relation, of_node in zip(
            nodes[edges].T.tolist(), types.tolist(), relation_attention, node_attention, strict=True
        ):
            for code in (code for code, concepts in concepts_of.items() if target in concepts):
                attention[visit, code, target, kind, source] = (of_relation * of_node).mean(), of_node.mean()
    return vector


def layer_pass(model, layer, hidden, edges, types, state):
    """The edges come sorted by type."""
    (sources, targets), relations = edges, model.relations
    by_type = hidden.index_select(0, sources).split(types.bincount(minlength=len(relations)).tolist())
    messages = torch.cat([hidden[:0], *(part @ w for part, w in zip(by_type, layer.message_maps, strict=True))])  # (6)

    def term(vectors, maps, rows):
        """w . W x for each row and head. With a w in parts, w . [a || b] is the sum of such terms."""
        return (torch.einsum("hoi,ni->nho", maps, rows) * model.settings.sharpness * vectors).sum(dim=2)

    w, maps = layer.relation_vectors, layer.relation_map
    scores = term(w[0], maps, relations) + term(w[1], maps, state[None])  # (2)
    of_relation = leaky_relu(scores, 0.2).softmax(dim=0).index_select(0, types)  # (3)
    w, maps = layer.node_vectors, layer.node_map
    scores = term(w[0], maps, hidden).index_select(0, targets) + term(w[1], maps, hidden).index_select(0, sources)
    scores = scores + term(w[2], maps, state[None])  # (4)
    of_node = softmax(leaky_relu(scores, 0.2), targets, num_nodes=len(hidden))  # (5)
    if model.settings.ablation == "relation-only":
        of_node = torch.ones_like(of_node)
    if model.settings.ablation == "node-only":
        of_relation = torch.ones_like(of_relation)
    weights = (of_relation * of_node).sum(dim=1, keepdim=True)
    return torch.zeros_like(hidden).index_add(0, targets, weights * messages), of_relation, of_node  # (7)
