from prexp.config.composer import Composer
from prexp.config.specs import Study

QUICK = ["splitter=holdout", "metric=minimal", "tracking=none", "workers=1"]


def specs(*overrides, multirun=True, folders=(), **parts):
    return Study(Composer(folders), overrides, multirun, parts=parts).specs()


def write(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))


def all_text(folder):
    """The names and the content of everything in the folder."""
    paths = list(folder.rglob("*"))
    contents = [path.read_bytes().decode(errors="replace") for path in paths if path.is_file()]
    return "\n".join([*map(str, paths), *contents])
