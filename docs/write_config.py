"""Writes the part of config.md that comes from conf/."""

from pathlib import Path

import yaml

PAGE = Path(__file__).with_name("config.md")
CONF = PAGE.parents[1] / "conf"
MARK = "<!-- What follows is written by write_config.py. -->\n"


def option(path, default):
    lines = [line for line in path.read_text("utf-8").splitlines() if not line.startswith("# @package")]
    summary = " ".join(line[2:] for line in lines if line.startswith("# "))
    keys = "\n".join(
        line
        for line in lines
        if not line.startswith(("# ", "source:", "method:", "rule:", "backend:", "engine:"))
    )
    if path.parent.name == "experiment":
        return f"- `{path.stem}`: {summary}\n"
    block = f"\n```yaml\n{keys.strip()}\n```\n" if keys.strip() else ""
    return f"**`{path.stem}`**{' (the default)' * (path.stem == default)}: {summary}\n{block}\n"


def page():
    root = (CONF / "config.yaml").read_text("utf-8")
    entries = [next(iter(one.items())) for one in yaml.safe_load(root)["defaults"] if isinstance(one, dict)]
    top = root.partition("\n\n")[2]
    parts = [PAGE.read_text("utf-8").partition(MARK)[0], MARK, f"\n## Top level\n\n```yaml\n{top}```\n"]
    for entry, default in entries:
        if (folder := CONF / entry.removeprefix("override ")).is_dir():
            paths = sorted(folder.glob("*.yaml"), key=lambda path: (path.stem != default, path.stem))
            options = "".join(option(path, default) for path in paths)
            parts.append(f"\n## {entry.removeprefix('override ')}\n\n{options.rstrip()}\n")
    return "".join(parts)


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
