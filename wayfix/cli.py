"""The entry point. Each module of wayfix.commands is a command, under the name `command`."""

import importlib
import pkgutil
import sys
from typing import Any

import click

from wayfix import commands
from wayfix.errors import WayfixError


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        if sys.platform == "win32":
            raise click.ClickException("wayfix runs on Linux and macOS. On Windows, use it inside WSL or Docker.")
        import psycopg

        from wayfix_loaders import BadInput

        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except psycopg.Error as error:
            parts = [error.diag.message_primary or str(error), error.diag.message_detail, error.diag.message_hint]
            raise _one_line(". ".join(filter(None, parts))) from error
        except (WayfixError, BadInput, OSError) as error:
            raise _one_line(str(error)) from error


def _one_line(message: str) -> click.ClickException:
    return click.ClickException(" ".join(message.split()))


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="wayfix")
def main() -> None:
    """Where a device was, how far to trust that, and what its movements mean.

    WAYFIX_HOME names the workspace (default ./wayfix-case). WAYFIX_DATABASE_URL names a PostgreSQL server to use
    instead of the embedded one.
    """
