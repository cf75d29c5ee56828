"""Makes a study folder, with a commented conf/ to edit."""

from importlib.resources import files
from pathlib import Path

from prexp.cli.parser import Parser
from prexp.core.errors import UsageError

_FILES = {
    "conf/experiment/my_study.yaml": "my_study.yaml",
    "conf/dataset/my_data.yaml": "my_data.yaml",
    "conf/classifier/my_classifier.yaml": "my_classifier.yaml",
}


def main(arguments: list[str]) -> int:
    """A file that is already there is kept."""
    parser = Parser("init", __doc__)
    parser.add_argument("folder", metavar="DIR", nargs="?", default=".")
    folder = Path(parser.read(arguments).folder).expanduser()
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is a file. Name a folder.")
    for name, template in _FILES.items():
        if (path := folder / name).exists():
            print(f"Kept    {path}")
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(files("prexp.cli").joinpath("study_files", template).read_bytes())
        print(f"Created {path}")
    print("\nIn that folder, `prexp experiment=my_study` runs as it is. Then name your file in my_data.yaml.")
    return 0
