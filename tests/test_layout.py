"""Mail flows one way through the packages, as ARCHITECTURE.md draws it."""

import ast
import graphlib
from pathlib import Path

import lurelens

ROOT = Path(lurelens.__file__).parent
HELPERS = "errors progress safe_text user_folders".split()
ORDER = [
    *HELPERS,
    *"mail signals model judge report reporting reported scanner triage".split(),
    *"data render evaluate bulk train serve cli".split(),
]


def imports():
    modules = {".".join(path.relative_to(ROOT).with_suffix("").parts): path for path in ROOT.rglob("[!_]*.py")}
    graph = {}
    for name, path in modules.items():
        graph[name] = set()
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("lurelens."):
                origin = node.module.removeprefix("lurelens.")
                graph[name] |= {origin, *(f"{origin}.{alias.name}" for alias in node.names)} & modules.keys()
    return graph


def test_each_package_imports_only_those_above_it():
    def rank(module):
        return max(ORDER.index(module.partition(".")[0]), len(HELPERS) - 1)

    assert [(name, used) for name, uses in imports().items() for used in uses if rank(used) > rank(name)] == []


def test_no_modules_import_each_other():
    assert len(list(graphlib.TopologicalSorter(imports()).static_order())) > 100
