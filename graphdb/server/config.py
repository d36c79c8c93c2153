"""The local server's settings: loopback only, no telemetry, sized to the machine."""

import os
import socket
from pathlib import Path

import psutil

from graphdb.browser.files import first_commands
from graphdb.errors import GraphError

LOOPBACK = "127.0.0.1"
_MIB = 2**20


def free_port(usual: int) -> int:
    """The usual port, or any free one when that is busy."""
    try:
        probe = socket.create_server((LOOPBACK, usual))
    except OSError:
        probe = socket.create_server((LOOPBACK, 0))
    with probe:
        return int(probe.getsockname()[1])


def java_options() -> list[str]:
    opened = ("java.nio", "java.io", "sun.nio.ch", "java.util.concurrent")
    return [
        f"-Xmx{_memory_share()}m",
        "-XX:+UseParallelGC",  # loads and extraction want throughput, not short pauses
        "-XX:+ExitOnOutOfMemoryError",
        *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in opened),
    ]


def neo4j_conf(bolt_port: int, http_port: int, plugins: Path) -> str:
    bolt, http = f"{LOOPBACK}:{bolt_port}", f"{LOOPBACK}:{http_port}"
    browser_policy = (
        "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; font-src 'self' data:; "
        f"base-uri 'none'; object-src 'none'; frame-ancestors 'none'; connect-src 'self' ws://{bolt}"
    )
    settings = {
        "server.default_listen_address": LOOPBACK,
        "server.bolt.listen_address": bolt,
        "server.bolt.advertised_address": bolt,
        "server.http.listen_address": http,
        "server.http.advertised_address": http,
        "server.bolt.telemetry.enabled": "false",
        "dbms.usage_report.enabled": "false",
        "client.allow_telemetry": "false",
        "dbms.security.http_static_content_security_policy_header": browser_policy,
        "browser.post_connect_cmd": first_commands(f"http://{http}/browser/"),
        "browser.remote_content_hostname_whitelist": LOOPBACK,
        "dbms.security.http_access_control_allow_origin": f"http://{http}",
        "dbms.security.allow_csv_import_from_file_urls": "false",
        "dbms.security.procedures.unrestricted": "gds.*",
        "server.directories.plugins": plugins.as_posix(),
        "server.memory.pagecache.size": f"{_memory_share()}m",
        # Left alone, an empty database takes half a gigabyte of logs and a stop takes ten seconds.
        "db.tx_log.preallocate": "false",
        "db.tx_log.rotation.retention_policy": "keep_none",
        # A large load writes gigabytes of logs. Until a checkpoint they stay, and a crash has them replayed.
        "db.checkpoint.interval.time": "1m",
        "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
    }
    return "".join(f"{key}={value}\n" for key, value in settings.items())


def _memory_share() -> int:
    """MiB for the heap, and again for the page cache. Both are ceilings that fill only with use."""
    if not (given := os.environ.get("KG_SERVER_GIB")):
        return min(max(psutil.virtual_memory().total // 6 // _MIB, 768), 2048)
    if not given.isdecimal() or int(given) == 0:
        raise GraphError(f"KG_SERVER_GIB is {given!r}. It must be a whole number of GiB, such as 8.")
    return int(given) * 1024
