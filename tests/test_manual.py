"""The manual's commands run, in order, in an empty folder."""

import re
import runpy
import shlex
from importlib.util import find_spec
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?:<!-- ([^\n]*?) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)


def blocks_of(page):
    """A comment above a block may name the file to save it as, and a library that it needs."""
    for comment, language, text in BLOCK.findall((ROOT / page).read_text("utf-8")):
        yield dict(re.findall(r"(\w+): ([^;\s]+)", comment)), language, text


def run_blocks(blocks, command, study):
    ran, names = 0, {}
    for about, language, text in blocks:
        if "file" in about:
            (study / about["file"]).parent.mkdir(parents=True, exist_ok=True)
            (study / about["file"]).write_text(text, "utf-8")
        elif language == "python":
            exec(text, names)
            ran += 1
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                program, *words = shlex.split(line, comments=True)
                if words[0] == "-m" or "=" in words[0]:
                    words += ["tracking=none", "workers=1"]
                done = command(*words)
                assert (program, done.returncode, done.stderr) == ("prexp", 0, ""), line + done.stdout
                assert "failed" not in done.stdout and "Warning" not in done.stdout, line + done.stdout
                ran += 1
    return ran


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    [
        "tutorial",
        "reports",
        "extending",
        "methods",
        "tasks",
        "python",
        "decisions",
        "verdict",
        "fraud",
        "clinical",
        "grammars",
        "costly_tests",
        "tuning",
        "context",
        "reading",
    ],
)
def test_the_commands_run(command, study, page):
    blocks = [block for block in blocks_of(f"docs/{page}.md") if "needs" not in block[0]]
    assert run_blocks(blocks, command, study) > 2


@pytest.mark.skipif(not find_spec("skorch"), reason="skorch is not installed; `make torch` does that")
def test_the_network_runs(command, study):
    assert run_blocks(
        [block for block in blocks_of("docs/extending.md") if "needs" in block[0]], command, study
    )


def test_the_config_reference_is_that_of_conf():
    written = runpy.run_path(str(ROOT / "docs/write_config.py"))["page"]()
    assert (ROOT / "docs/config.md").read_text("utf-8") == written, "Run: python docs/write_config.py"


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
