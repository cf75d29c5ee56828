"""Config files as people save them, in which labels such as `no` and `010` stay text."""

import re
from pathlib import Path
from typing import Any, ClassVar

import yaml
from hydra._internal.core_plugins.file_config_source import FileConfigSource
from hydra.plugins.config_source import ConfigResult
from omegaconf import OmegaConf
from omegaconf.errors import OmegaConfBaseException

from prexp.core.errors import UsageError
from prexp.core.text import encoding_of

_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?(((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)([eE][-+]?[0-9]+)?|\.inf)",
    "merge": r"<<",
}


class _Loader(getattr(yaml, "CSafeLoader", yaml.SafeLoader)):  # type: ignore[misc]
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {
        None: [
            (f"tag:yaml.org,2002:{kind}", re.compile(f"({pattern})$")) for kind, pattern in _SCALARS.items()
        ]
    }

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
        names = [key.value for key, _ in node.value]
        for place, (key, _) in enumerate(node.value):
            if key.value in names[:place]:
                raise yaml.MarkedYAMLError(
                    problem=f"the key '{key.value}' is there twice", problem_mark=key.start_mark
                )
        return {str(key): value for key, value in super().construct_mapping(node, deep).items()}


class YamlSource(FileConfigSource):
    @staticmethod
    def scheme() -> str:
        return "prexp"

    def _file(self, config_path: str) -> Path | None:
        stem = Path(self.path) / re.sub(r"\.ya?ml$", "", config_path)
        return next((file for end in (".yaml", ".yml") if (file := Path(f"{stem}{end}")).is_file()), None)

    def is_config(self, config_path: str) -> bool:
        return self._file(config_path) is not None

    def load_config(self, config_path: str) -> ConfigResult:
        file = self._file(config_path) or Path(config_path)
        if (encoding := encoding_of(saved := file.read_bytes())) is None:
            raise UsageError(f"{file} is not text in a known encoding. Save it as UTF-8.")
        text = saved.decode(encoding).removeprefix("\ufeff")
        # Text copied from a web page has no-break spaces where YAML needs plain ones.
        text = re.sub(r"(?m)(^|[:,-])[ \xa0]+", lambda gap: gap[0].replace("\xa0", " "), text)
        if not text.strip():
            raise UsageError(f"{file} is empty. Write its keys, or remove it.")
        try:
            content = yaml.load(text, _Loader)
            if not isinstance(content or {}, dict):
                raise UsageError(
                    f"{file} must hold keys and values. Write each as `key: value`, with the space."
                )
            config = OmegaConf.create(content or {})
        except yaml.MarkedYAMLError as error:
            line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
            raise UsageError(
                f"{file}{line}: {error.problem}. Indent with spaces, and quote text that has signs in it."
            ) from error
        except (yaml.YAMLError, OmegaConfBaseException) as error:
            raise UsageError(
                f"{file} cannot be read: {str(error).splitlines()[0]}. Write a literal ${{ as \\${{."
            ) from error
        header = self._get_header_dict(text.lstrip().removeprefix("---"))
        if config_path.startswith("experiment/"):  # of no use in any other package
            header["package"] = header["package"] or "_global_"
        return ConfigResult(self.provider, f"{self.scheme()}://{self.path}", config, header)
