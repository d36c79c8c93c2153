"""The `kg` command: parse, call, print. A command imports what is heavy only once it runs."""
