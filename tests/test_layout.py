"""Imports run one way, what is public is documented, and the floors of versions are tested ones."""

import ast
import graphlib
import re

import pytest

from tests.helpers import ROOT

FOLDERS = (ROOT / "gym_visualrl", ROOT / "agents/visualrl_agents")
MODULES = {
    ".".join(path.relative_to(folder.parent).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_bytes()
    )
    for folder in FOLDERS
    for path in folder.rglob("*.py")
}
LAYERS = ["core", "learners", "experiments", "studies", "reproductions", "cli"]


def imports(nodes):
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            yield from (
                f"{node.module}.{a.name}" if f"{node.module}.{a.name}" in MODULES else node.module
                for a in node.names
            )
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def layer(module):
    if module.startswith("gym_visualrl"):
        return -1
    folder = module.split(".")[1] if "." in module else "cli"
    return LAYERS.index(folder if folder in LAYERS else "learners")


def test_imports_run_one_way():
    edges = [
        (name, used) for name, tree in MODULES.items() for used in imports(ast.walk(tree)) if used in MODULES
    ]
    assert len(edges) > 300 and [edge for edge in edges if layer(edge[1]) > layer(edge[0])] == []


def test_there_is_no_import_circle():
    graph = {name: set(imports(tree.body)) & MODULES.keys() for name, tree in MODULES.items()}
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(MODULES)


def test_agents_reach_environments_through_public_names():
    reaching = [
        name
        for name, tree in MODULES.items()
        if layer(name) >= 0
        and any(isinstance(n, ast.Attribute) and n.attr == "simulation" for n in ast.walk(tree))
    ]
    assert reaching == []


@pytest.mark.parametrize("folder", FOLDERS, ids=lambda folder: folder.name)
def test_what_a_module_offers_has_a_docstring(folder):
    lacking = []
    for name, tree in MODULES.items():
        offered = [ast.literal_eval(n.value) for n in tree.body if ast.unparse(n).startswith("__all__ =")]
        definitions = [n for n in tree.body if isinstance(n, ast.FunctionDef | ast.ClassDef)]
        public = [n for n in definitions if (n.name in offered[0] if offered else not n.name.startswith("_"))]
        if name.startswith(folder.name):
            lacking += [
                f"{name}.{getattr(n, 'name', '')}" for n in [tree, *public] if not ast.get_docstring(n)
            ]
    assert lacking == []


def test_each_floor_is_the_version_that_is_tested():
    """Environments also run on an old Gymnasium, which `make compat` tests."""
    pins = "".join((ROOT / name).read_text("utf-8") for name in ("constraints.txt", "Makefile"))
    pins = pins.lower().replace("_", "-")
    floors = re.findall(r'"([a-z0-9-]+)>=([0-9.]+)', (ROOT / "pyproject.toml").read_text("utf-8"))
    untested = [floor for floor in floors if not re.search(r"\s{}=={}\b".format(*floor), pins)]
    assert len(floors) > 20 and untested == [("hatchling", "1.27"), ("gymnasium", "0.29.1")]
