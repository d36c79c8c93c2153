"""Look at a graph directly, past medkg's own queries."""

import neo4j


def run(graph, statement, **parameters):
    return [record.data() for record in graph.stream(statement, parameters, neo4j.WRITE_ACCESS)]


def wipe(graph):
    run(graph, "MATCH (node) DETACH DELETE node")


def snapshot(graph):
    """Every node and relationship with all its properties, in a form that ignores internal ids and order."""

    def whole(entity):
        kind = sorted(entity.labels) if isinstance(entity, neo4j.graph.Node) else entity.type
        return repr((kind, sorted(entity.items())))

    statement = """
        MATCH (node) WHERE NOT node:_MedkgFormat RETURN [node] AS parts
        UNION ALL
        MATCH (start)-[edge]->(end) RETURN [start, edge, end] AS parts
    """
    return sorted(tuple(map(whole, record["parts"])) for record in graph.stream(statement, {}))
