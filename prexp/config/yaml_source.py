"""Config files as people save them, in which labels such as `no` and `010` stay text."""

import re
from pathlib import Path
from typing import ClassVar

import yaml
from hydra.core.object_type import ObjectType
from hydra.plugins.config_source import ConfigResult, ConfigSource
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from prexp.core.errors import UsageError
from prexp.core.text import encoding_of

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?(((0|[1-9][0-9_]*)(\.[0-9_]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|\.inf)|\.nan",
    "merge": r"<<",
}
_ENDINGS = (".yaml", ".yml")


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[None, list[tuple[str, re.Pattern[str]]]]] = {
        None: [
            (f"tag:yaml.org,2002:{kind}", re.compile(f"({pattern})$")) for kind, pattern in _SCALARS.items()
        ]
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[str, object]:
        names = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in names[:place]:
                raise yaml.MarkedYAMLError(
                    problem=f"the key '{key.value}' is there twice", problem_mark=key.start_mark
                )
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


class YamlSource(ConfigSource):
    """A folder of config files."""

    @staticmethod
    def scheme() -> str:
        return "prexp"

    def available(self) -> bool:
        return self.is_group("")

    def is_group(self, config_path: str) -> bool:
        return Path(self.path, config_path).is_dir()

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None

    def list(self, config_path: str, results_filter: ObjectType | None) -> list[str]:
        names = set()
        for path in Path(self.path, config_path).iterdir():
            if path.is_dir():
                if results_filter != ObjectType.CONFIG and path.name != "__pycache__":
                    names.add(path.name)
            elif results_filter != ObjectType.GROUP and path.suffix in _ENDINGS:
                names.add(path.stem)
        return sorted(names)

    def load_config(self, config_path: str) -> ConfigResult:
        file = self._file(config_path) or Path(config_path)
        text = _text_of(file)
        package = _package_in(text)
        if package is None and config_path.startswith("experiment/"):  # of no use in any other package
            package = "_global_"
        source = f"{self.scheme()}://{self.path}"
        return ConfigResult(self.provider, source, _config_in(text, file), {"package": package})

    def _file(self, config_path: str) -> Path | None:
        stem = Path(self.path) / re.sub(r"\.ya?ml$", "", config_path)
        files = (Path(f"{stem}{ending}") for ending in _ENDINGS)
        return next((file for file in files if file.is_file()), None)


def _text_of(file: Path) -> str:
    saved = file.read_bytes()
    encoding = encoding_of(saved)
    if encoding is None:
        raise UsageError(f"{file} is not text in a known encoding. Save it as UTF-8.")
    text = saved.decode(encoding).removeprefix("\ufeff")
    if not text.strip():
        raise UsageError(f"{file} is empty. Write its keys, or remove it.")
    # Text copied from a web page has no-break spaces where YAML needs plain ones.
    return re.sub(r"(?m)(^|[:,-])[ \xa0]+", lambda gap: gap[0].replace("\xa0", " "), text)


def _package_in(text: str) -> str | None:
    """What a line `# @package NAME` says, among the comments that open the file."""
    for line in text.lstrip().removeprefix("---").splitlines():
        if header := re.match(r"\s*#\s*@package\s+(\S+)", line):
            return header[1]
        if line.strip() and not line.lstrip().startswith("#"):
            break
    return None


def _config_in(text: str, file: Path) -> DictConfig:
    try:
        content = yaml.load(text, _Loader) or {}
        if not isinstance(content, dict):
            raise UsageError(f"{file} must hold keys and values. Write each as `key: value`, with the space.")
        return OmegaConf.create(content)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise UsageError(
            f"{file}{line}: {error.problem}. Indent with spaces, and quote text that has signs in it."
        ) from error
    except (yaml.YAMLError, OmegaConfBaseException) as error:
        raise UsageError(
            f"{file} cannot be read: {str(error).splitlines()[0]}. Write a literal ${{ as \\${{."
        ) from error
