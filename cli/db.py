"""`kg db`: the local server."""

import sys
import webbrowser
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cli.options import AsJson
from cli.output import print_json, say
from cli.progress import showing_progress, working
from graphdb.errors import GraphError
from graphdb.home import Home

if TYPE_CHECKING:
    from graphdb.server.local import LocalServer

app = typer.Typer(no_args_is_help=True, help="Start, stop, save or open the local Neo4j server.")


@app.command()
def start(context: typer.Context, as_json: AsJson = False) -> None:
    """Start the server. Other commands do so when they need it."""
    with working(context.obj):
        pass
    status(context, as_json)


@app.command()
def stop(context: typer.Context) -> None:
    """Stop the local server. The graph stays on disk, and a server at NEO4J_URI is never touched."""
    say("Stopped the local server." if _server(context.obj).stop() else "The local server is not running.")


@app.command()
def status(context: typer.Context, as_json: AsJson = False) -> None:
    """Say which server is in use, and whether it runs."""
    home: Home = context.obj
    if home.own_server_uri:
        with working(home):
            state = {"server": "own", "running": True, "uri": home.own_server_uri}
        text = f"Using your own server at {home.own_server_uri}, since NEO4J_URI is set. It is running."
    elif endpoint := _server(home).running():
        state = {"server": "local", "running": True, "uri": endpoint.uri, "browser": endpoint.browser_url}
        text = f"The local server is running at {endpoint.uri}, with Neo4j Browser at {endpoint.browser_url}"
    else:
        state, text = {"server": "local", "running": False}, "The local server is not running."
    if as_json:
        print_json(state | {"home": home.root})
    else:
        say(text, f"Home: {home.root}")


@app.command("open")
def open_(context: typer.Context) -> None:
    """Open Neo4j Browser on the local server, with our style and guide."""
    open_browser(context.obj)


@app.command()
def dump(context: typer.Context, file: Annotated[Path, typer.Argument(dir_okay=False)]) -> None:
    """Save the local graph as one file. It will hold patient data."""
    from graphdb.server import backup

    with working(context.obj) as (graph, progress):
        backup.dump(graph, file, progress)
    say(f"Wrote the graph to {file}. Runs are not in it: they are the folders in {context.obj.folder('runs')}")


@app.command()
def restore(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="From `kg db dump`.")],
    replace: Annotated[bool, typer.Option("--replace", help="Give up what the graph holds now.")] = False,
) -> None:
    """Put a dump in the place of the local graph."""
    from graphdb.server import backup

    with working(context.obj) as (graph, progress):
        backup.restore(graph, file, replace=replace, progress=progress)
    say(f"Restored the graph from {file}")


@app.command()
def password(context: typer.Context) -> None:
    """Print the local server's password, for Neo4j Browser or a driver. The user is neo4j."""
    say(_server_in_use(context.obj).password)


@app.command()
def files(folder: Annotated[Path, typer.Argument(file_okay=False)]) -> None:
    """Save the style and the saved queries, for the Browser of your own server."""
    from graphdb.browser.files import export

    say(f"Wrote {len(export(folder))} files to {folder}. Drag medkg.grass and the queries onto Neo4j Browser.")


def open_browser(home: Home) -> None:
    server = _server_in_use(home)
    endpoint = server.start()
    opened = webbrowser.open(endpoint.browser_link)
    command = f"`kg {'--demo ' * home.is_demo}db password`"
    say(
        f"Neo4j Browser {'has opened' if opened else 'is'} at {endpoint.browser_url}",
        # Output that is not a terminal may be a log.
        f"Sign in as neo4j with the password {server.password if sys.stdout.isatty() else f'from {command}'}",
    )


def _server(home: Home) -> LocalServer:
    from graphdb.server.local import LocalServer

    return LocalServer(home)


def _server_in_use(home: Home) -> LocalServer:
    if home.own_server_uri:
        raise GraphError(
            "NEO4J_URI points at your own server, which has its own Browser and password. "
            "Unset it first, or use `kg db files` to get our style and queries for that Browser."
        )
    server = _server(home)
    with showing_progress() as progress:
        server.start(progress)
    return server
