"""Tests run with the extras installed, which would hide that the command needs one of them."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def modules_of(requirements):
    names = {re.match(r"[\w-]+", each)[0] for each in requirements} - {"wayfix"}
    return {
        module
        for module, distributions in packages_distributions().items()
        if names & {each.lower().replace("_", "-") for each in distributions}
    }


def imports_of_the_command():
    for path in [*(ROOT / "wayfix").rglob("*.py"), *(ROOT / "loaders").rglob("*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                yield node


def test_the_command_imports_only_declared_libraries():
    imported = {
        name.partition(".")[0]
        for node in imports_of_the_command()
        for name in ([node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names])
    }
    ours = {"wayfix", "wayfix_loaders", "wayfix_udfs"}
    assert imported - ours - sys.stdlib_module_names - modules_of(PROJECT["dependencies"]) == set()


def test_what_it_borrows_from_the_server_needs_no_extra():
    borrowed = {line for node in imports_of_the_command() if "wayfix_udfs" in (line := ast.unparse(node))}
    barred = modules_of(PROJECT["optional-dependencies"]["server"])
    assert borrowed and "numba" in barred
    script = "\n".join([f"import sys; sys.modules.update(dict.fromkeys({barred!r}))", *borrowed])
    subprocess.run([sys.executable, "-c", script], check=True)
