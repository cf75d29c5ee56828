import importlib
import sys
from importlib.metadata import version

import pytest
from operations_support import UNTRACKED, ok

from prexp.store.provenance import UNKNOWN, code_versions

MODULES = {
    "kept_model.py": """
from sklearn.neighbors import KNeighborsClassifier
import json, threadpoolctl

class Model(KNeighborsClassifier):
    def fit(self, X, y):
        from kept_tools import weights
        return super().fit(X * weights.FACTOR, y)
""",
    "kept_tools/__init__.py": "",
    "kept_tools/weights.py": "from .deep.base import FACTOR\n",
    "kept_tools/deep/base.py": "FACTOR = 1\n",
    "kept_tools/unused.py": "",
}


@pytest.fixture
def write(study):
    sys.path.append(str(study))

    def write(name, text):
        (study / name).parent.mkdir(parents=True, exist_ok=True)
        (study / name).write_text(text)
        importlib.invalidate_caches()

    yield write
    forget_modules()


def forget_modules():
    for name in [name for name in sys.modules if name.startswith("kept_")]:
        del sys.modules[name]


def test_an_edit_to_any_module_that_a_job_imports_is_new_code(command, write):
    for name, text in MODULES.items():
        write(name, text)
    run = ["classifier._target_=kept_model.Model", "resume=true", *UNTRACKED]
    ok(command(*run))
    write("kept_tools/unused.py", "EDITED = True\n")
    assert "Resumed" in ok(command(*run))
    write("kept_tools/deep/base.py", "FACTOR = 100\n")
    forget_modules()
    assert "Resumed" not in ok(command(*run))
    assert "Resumed" in ok(command(*run))

    found = code_versions(["kept_model.Model", "pandas.DataFrame"])
    own = {"kept_model", "kept_tools", "kept_tools.weights", "kept_tools.deep.base"}
    libraries = {name: version(name) for name in ("pandas", "scikit-learn", "threadpoolctl")}
    assert {name: release for name, release in found.items() if name not in own} == libraries
    assert own < set(found)


@pytest.mark.parametrize("writes_bytecode", [True, False])
@pytest.mark.parametrize("edit", [("= 1", "= 10"), ("k=2", "k=20"), ("+ 3", "+ 30")])
def test_a_module_edited_after_its_import_is_not_taken_for_the_new_code(
    write, monkeypatch, edit, writes_bytecode
):
    monkeypatch.setattr(sys, "dont_write_bytecode", not writes_bytecode)
    source = "LIMIT = 1\nclass Model:\n    def fit(self, k=2):\n        return k + 3\n"
    write("kept_cell.py", source)
    module = importlib.import_module("kept_cell")
    write("kept_cell.py", source.replace(*edit))
    assert code_versions(["kept_cell.Model"]) == {"kept_cell": UNKNOWN}
    importlib.reload(module)
    assert code_versions(["kept_cell.Model"])["kept_cell"] != UNKNOWN
    write("kept_cell.py", source)
    assert code_versions(["kept_cell.Model"]) == {"kept_cell": UNKNOWN}


def test_imports_by_name_are_followed_or_else_count_as_unknown(write):
    write("kept_plugin.py", "")
    write("kept_named.py", "import importlib\ndef make(): importlib.import_module('kept_plugin')\n")
    write("kept_computed.py", "def make(name): __import__(name)\n")
    for name in ("kept_named", "kept_computed"):
        importlib.import_module(name)
    assert set(code_versions(["kept_named.make"])) == {"kept_named", "kept_plugin"}
    assert code_versions(["kept_computed.make"]) == {"kept_computed": UNKNOWN}
