"""The manual's commands run, in order, in an empty folder."""

import re
import runpy
import shlex
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"(?:<!-- file: (\S+) -->\n)?```(\w*)\n(.*?)```", re.DOTALL)


@pytest.mark.parametrize(
    "page", ["docs/tutorial.md", "docs/extending.md", "docs/methods.md", "docs/tasks.md"]
)
def test_the_commands_run(command, study, monkeypatch, page):
    monkeypatch.delitem(sys.modules, "medians", raising=False)
    ran = 0
    for file, language, text in BLOCK.findall((ROOT / page).read_text("utf-8")):
        if file:
            (study / file).parent.mkdir(parents=True, exist_ok=True)
            (study / file).write_text(text, "utf-8")
        elif language == "python":
            exec(text, {})
        elif language == "sh":
            for line in text.replace("\\\n", " ").splitlines():
                program, *words = shlex.split(line, comments=True)
                is_run = words[0] == "-m" or "=" in words[0]
                done = command(*words, *["tracking=none", "workers=1"] * is_run)
                assert (program, done.returncode, done.stderr) == ("prexp", 0, ""), line + done.stdout
                ran += 1
    assert ran > 2


def test_the_config_reference_is_that_of_conf():
    written = runpy.run_path(str(ROOT / "docs/write_config.py"))["page"]()
    assert (ROOT / "docs/config.md").read_text("utf-8") == written, "Run: python docs/write_config.py"


@pytest.mark.parametrize("page", [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
