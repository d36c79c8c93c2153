"""Save the local server's graph as one file, and put such a file in its place."""

from pathlib import Path
from tempfile import TemporaryDirectory

from graphdb.connection import Graph
from graphdb.errors import GraphError
from graphdb.progress import Progress, silent
from graphdb.server.local import LocalServer

_DUMP = "neo4j.dump"


def dump(graph: Graph, file: Path, progress: Progress = silent) -> None:
    """Waits for other writers, and leaves the server stopped. The file is Neo4j's own format."""
    server = _local(graph)
    if file.exists():
        raise GraphError(f"{file} exists. Name another file, or delete it first.")
    with TemporaryDirectory(prefix=".", dir=file.parent.resolve(strict=True)) as scratch, graph.sole_writer(progress):
        progress("Dumping the graph", 0, None)
        with server.stopped():
            server.admin(
                Path(scratch), "database", "dump", "neo4j", f"--to-path={scratch}", data=server.folder / "data"
            )
        Path(scratch, _DUMP).chmod(0o600)
        Path(scratch, _DUMP).rename(file)


def restore(graph: Graph, file: Path, *, replace: bool = False, progress: Progress = silent) -> None:
    """The present graph stays until the file has been read whole."""
    server = _local(graph)
    if not file.is_file():
        raise GraphError(f"{file} does not exist. Check the path.")
    with graph.sole_writer(progress), server.workplace() as workplace:
        if not replace and not graph.read("load/vacant")[0]["vacant"]:
            raise GraphError("The graph is not empty. Keep it with `kg db dump` if you want it, then add --replace.")
        progress("Reading the dump", 0, None)
        server.admin(workplace, "database", "load", "neo4j", "--from-stdin", given=file)
        server.replace_graph(workplace / "data")
    graph.restart(progress)


def _local(graph: Graph) -> LocalServer:
    if not graph.local:
        raise GraphError("NEO4J_URI points at your own server. Use its neo4j-admin, or unset NEO4J_URI.")
    return graph.local
