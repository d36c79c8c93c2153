"""A connection to the home's local server or to the user's own."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

import neo4j
from neo4j import exceptions

import cypher
from graphdb.errors import GraphError
from graphdb.home import Home
from graphdb.progress import Progress, silent
from graphdb.schema import FORMAT_VERSION
from graphdb.server.local import USERNAME, LocalServer

Row = dict[str, Any]
_SECONDS_OF_RETRIES = 30
logging.getLogger("neo4j").addHandler(logging.NullHandler())  # what goes wrong there is raised too


class Graph:
    """Runs the statements of `cypher/` by name."""

    def __init__(self, driver: neo4j.Driver, database: str | None, local: LocalServer | None = None) -> None:
        self.driver = driver
        self.database = database
        self.local = local
        """The server, if it is ours to stop and start."""

    def restart(self, progress: Progress = silent) -> None:
        """Start the local server after it was stopped. It may have other ports now, and another graph."""
        assert self.local
        self.close()
        self.driver = _driver(self.local.start(progress).uri, (USERNAME, self.local.password))

    def close(self) -> None:
        self.driver.close()

    def stream(self, text: str, parameters: Row, access: str = neo4j.READ_ACCESS) -> Iterator[neo4j.Record]:
        """Run any statement. The server itself refuses a write under read access."""
        with self._session(access) as session:
            try:
                yield from session.run(text, parameters)
            except KeyboardInterrupt:
                self.close()  # or the session would wait for the statement to end
                raise

    def read(self, path: str, /, **parameters: Any) -> list[Row]:
        """On a cluster the driver tries again, on another member if need be."""
        with self._session(neo4j.READ_ACCESS) as session:
            records = session.execute_read(lambda work: list(work.run(cypher.query(path).text, parameters)))
        return [dict(record.items()) for record in records]

    def write(self, path: str, /, **parameters: Any) -> list[Row]:
        return [dict(record.items()) for record in self.stream(cypher.query(path).text, parameters, neo4j.WRITE_ACCESS)]

    def format_version(self) -> int | None:
        version: int | None = self.read("schema/format")[0]["version"]
        return version

    @contextmanager
    def sole_writer(self, progress: Progress = silent, leaving_format: int | None = None) -> Iterator[None]:
        """Keep other medkg writers out, on any machine. This is what makes merges safe and element ids stable.

        The lock is on the format node, so only its holder can record, as `leaving_format`, that a migration is done.
        """
        if self.format_version() is None:
            self._create_schema()
        with self._session(neo4j.WRITE_ACCESS) as session:
            transaction = session.begin_transaction(timeout=0)  # closing the session frees the lock
            progress("Waiting for other writers", 0, None)
            transaction.run(cypher.query("schema/lock").text).consume()
            yield
            if leaving_format:
                transaction.run(cypher.query("schema/advance_format").text, version=leaving_format).consume()
                transaction.commit()

    def _create_schema(self) -> None:
        indexes = [name for name in cypher.folder("schema") if name.startswith("index_")]
        for name in ["unique_format", *indexes]:
            # Unlike `write`, this retries, which settles the deadlock of two first commands at once.
            self.driver.execute_query(cypher.query(f"schema/{name}").text, database_=self.database)
        self.write("schema/await_indexes")
        self.write("schema/stamp_format", version=FORMAT_VERSION)

    def _session(self, access: str) -> neo4j.Session:
        return self.driver.session(
            database=self.database,
            default_access_mode=access,
            bookmark_manager=self.driver.execute_query_bookmark_manager,
            fetch_size=20_000,
            max_transaction_retry_time=0 if self.local else _SECONDS_OF_RETRIES,
        )


@contextmanager
def connect(home: Home, progress: Progress = silent) -> Iterator[Graph]:
    """Open the graph, starting the local server if that is the one in use. Driver errors leave as `GraphError`."""
    server = None
    if uri := home.own_server_uri:
        username, password = os.environ.get("NEO4J_USERNAME") or USERNAME, os.environ.get("NEO4J_PASSWORD")
        database = os.environ.get("NEO4J_DATABASE") or None
        if_refused = "Set NEO4J_USERNAME and NEO4J_PASSWORD to an account on that server."
        if_unreachable = "Check that it is running and that NEO4J_URI is right, or unset NEO4J_URI for a local server."
        if "+s:" in uri:
            if_unreachable += " If its certificate is your own organisation's, set SSL_CERT_FILE to that authority's."
    else:
        server = LocalServer(home)
        uri, username, password, database = server.start(progress).uri, USERNAME, server.password, "neo4j"
        if_refused = f"If you changed its password, write the new one to {server.password_file}."
        if_unreachable = f"Run the command again to restart it; its logs are in {server.folder}."
    server_name = f"Neo4j at {re.sub('[^/]*@', '', uri)}"  # a URI may carry a password
    try:
        with closing(Graph(_driver(uri, (username, password) if password else None), database, server)) as graph:
            if not server:
                graph.driver.verify_connectivity()  # a wrong address should fail at once, and not be tried again
            if (version := graph.format_version() or 0) > FORMAT_VERSION:
                raise GraphError(f"This graph has format {version}, newer than our {FORMAT_VERSION}. Upgrade medkg.")
            if 0 < version < FORMAT_VERSION:
                from graphdb.migration import migrate  # it builds on this module, and is slow to import

                migrate(graph, progress)
            yield graph
    except exceptions.AuthError as error:
        raise GraphError(f"{server_name} refused the password of user {username}. {if_refused}") from error
    except (exceptions.ServiceUnavailable, exceptions.SessionExpired) as error:
        raise GraphError(f"Cannot reach {server_name}. {if_unreachable}") from error
    except exceptions.Neo4jError as error:
        raise GraphError(f"{server_name} answered: {error.message}") from error


def _driver(uri: str, auth: tuple[str, str] | None) -> neo4j.Driver:
    try:
        return neo4j.GraphDatabase.driver(
            uri, auth=auth, connection_timeout=10, telemetry_disabled=True, notifications_min_severity="OFF"
        )
    except (exceptions.ConfigurationError, ValueError) as error:
        raise GraphError(
            "NEO4J_URI must look like bolt://host:7687 or neo4j+s://host, "
            "with the account in NEO4J_USERNAME and NEO4J_PASSWORD."
        ) from error
