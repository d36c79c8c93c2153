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
    hidden, types = embeddings[nodes], graph.edge_type[is_inside]
    for layer in model.layers:
        received, relation_attention, node_attention = layer_pass(layer, model.relations, hidden, edges, types, state)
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


def layer_pass(layer, relations, hidden, edges, types, state):
    sources, targets = edges
    messages = hidden.new_zeros(len(types), hidden.shape[1])
    for relation in types.unique():
        messages[types == relation] = hidden[sources[types == relation]] @ layer.message_maps[relation]  # (6)
    relation_attention, node_attention = [], []
    for head, (w_relation, w_node) in enumerate(zip(layer.relation_map, layer.node_map, strict=True)):
        joined = torch.cat([relations @ w_relation.T, (w_relation @ state).expand_as(relations)], dim=1)
        scores = joined @ layer.relation_vectors[:, head].flatten()  # (2)
        relation_attention.append(leaky_relu(scores, 0.2).softmax(dim=0)[types])  # (3)
        mapped = hidden @ w_node.T
        joined = torch.cat([mapped[targets], mapped[sources], (w_node @ state).expand_as(messages)], dim=1)
        scores = joined @ layer.node_vectors[:, head].flatten()  # (4)
        node_attention.append(softmax(leaky_relu(scores, 0.2), targets, num_nodes=len(hidden)))  # (5)
    relation_attention, node_attention = torch.stack(relation_attention, dim=1), torch.stack(node_attention, dim=1)
    weights = (relation_attention * node_attention).sum(dim=1, keepdim=True)
    return torch.zeros_like(hidden).index_add(0, targets, weights * messages), relation_attention, node_attention  # (7)
