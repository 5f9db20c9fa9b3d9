"""Logins for a workspace's roles. sql/functions/80_access.sql gives the roles their rights."""

import secrets
from urllib.parse import quote, urlencode

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict

from wayfix.errors import WayfixError
from wayfix.files import write_privately
from wayfix.workspace import Workspace

# All else in the owner's URL, such as a client certificate or a service, may be a credential.
_SHARED_OPTIONS = ("sslmode", "sslrootcert", "sslcrl", "channel_binding", "connect_timeout")


def require_owner(connection: psycopg.Connection, action: str) -> None:
    if connection.info.parameter_status("is_superuser") != "on":
        raise WayfixError(f"only the workspace's owner can {action}, and {connection.info.user} is not")


def role_url(
    workspace: Workspace, role: str, *, over_tcp: bool = False, port: int | None = None, new_password: bool = False
) -> str:
    """Lets the loader, analyst or dashboard role log in. Asking again gives the same URL."""
    with workspace.connect() as connection:
        require_owner(connection, "hand out logins")
        [(name,)] = connection.execute("select wayfix.role_name(%s)", [role])
        connection.execute(sql.SQL("alter role {} login").format(sql.Identifier(name)))
        login, host, database = name, connection.info.host, connection.info.dbname
        if over_tcp or new_password or workspace.own_server_url:
            login += ":" + _password(workspace, connection, name, new_password)
        if over_tcp and not workspace.own_server_url:
            wait_for_builds(connection)
            host, port = "127.0.0.1", workspace.server.open_tcp(port)
        elif port not in (None, connection.info.port):
            raise WayfixError("--port is for the embedded server; your own keeps the port that it has")
        else:
            port = connection.info.port

    options = conninfo_to_dict(workspace.own_server_url or "")
    query = {key: options[key] for key in _SHARED_OPTIONS if key in options}
    if host.startswith(("/", "@")):
        address, query = "", {"host": host, "port": port, **query}
    else:
        address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    url = f"postgresql://{login}@{address}/{quote(database, safe='')}"
    return f"{url}?{urlencode(query, safe='/', quote_via=quote)}" if query else url


def wait_for_builds(connection: psycopg.Connection) -> None:
    """Also keeps loads and further builds out until the connection closes."""
    connection.execute("select pg_advisory_lock(hashtext('wayfix.build'))")


def _password(workspace: Workspace, connection: psycopg.Connection, name: str, is_new: bool) -> str:
    path = workspace.folder("passwords") / name
    [(verifier,)] = connection.execute("select rolpassword from pg_authid where rolname = %s", [name])
    if verifier and not is_new:
        password, _, its_verifier = path.read_text().partition("\n") if path.exists() else ("", "", "")
        if its_verifier != verifier:
            raise WayfixError(f"{name} has a password that was not set from this folder: --new-password replaces it")
        return password
    password = secrets.token_urlsafe(24)
    # Hashed here, so that the password itself cannot reach the server's log.
    verifier = connection.pgconn.encrypt_password(password.encode(), name.encode(), b"scram-sha-256").decode()
    write_privately(path, f"{password}\n{verifier}".encode())
    connection.execute(sql.SQL("alter role {} password {}").format(sql.Identifier(name), verifier))
    return password
