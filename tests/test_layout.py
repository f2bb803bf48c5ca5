"""What import-linter cannot see."""

import ast
from collections import defaultdict
from pathlib import Path

import memw_nb

OF_NAMED_TUPLES = {"_replace", "_asdict", "_fields"}


def reaches(package):
    """Uses of a private member that only other folders define."""
    owners, uses = defaultdict(set), []
    for file in package.rglob("*.py"):
        folder = file.relative_to(package).parts[0]
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.FunctionDef | ast.ClassDef):
                owners[node.name].add(folder)
            elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                owners[node.id].add(folder)
            elif isinstance(node, ast.Attribute) and getattr(node.value, "id", None) in ("self", "cls"):
                owners[node.attr].add(folder)
            elif isinstance(node, ast.Attribute):
                uses.append((folder, node.attr, f"{file.name}:{node.lineno}"))
            elif isinstance(node, ast.ImportFrom):
                uses += [(folder, alias.name, f"{file.name}:{node.lineno}") for alias in node.names]
    private = [use for use in uses if use[1][0] == "_" != use[1][1:2] and use[1] not in OF_NAMED_TUPLES]
    return [f"{place} {name}" for folder, name, place in private if owners[name] and folder not in owners[name]]


def test_no_folder_reaches_for_the_private_members_of_another():
    assert reaches(Path(memw_nb.__file__).parent) == []


def test_such_a_reach_is_found(tmp_path):
    (tmp_path / "owner.py").write_text("class Store:\n    def _rows(self): ...\n")
    (tmp_path / "user.py").write_text("def count(store):\n    return store._rows()\n")
    assert reaches(tmp_path) == ["user.py:2 _rows"]
