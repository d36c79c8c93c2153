"""The error that users are meant to read."""


class GraphError(Exception):
    """A problem with the user's files, options or server. The message names the cause and the remedy."""
