"""The config as `--cfg` prints it."""

from typing import Any

from omegaconf import OmegaConf

from prexp.config.resolving import resolved, without_secrets
from prexp.config.specs import Study
from prexp.core.errors import UsageError


def config_text(study: Study, kind: str, package: str | None, resolve: bool) -> str:
    """That of the first job, with no secret. `kind` is job, hydra or all."""
    config = study.configs()[0].config
    config = resolved(config)[1] if resolve else without_secrets(config)
    shown: Any = {}
    if kind != "job":
        shown["hydra"] = OmegaConf.to_container(study.hydra_jobs()[0].shown({}).hydra)
    if kind != "hydra":
        shown |= config
    if package not in (None, "_global_"):
        for name in str(package).split("."):
            if not isinstance(shown, dict) or name not in shown:
                raise UsageError(
                    f"The config has no package '{package}'. Leave out --package to see all of it."
                )
            shown = shown[name]
    return OmegaConf.to_yaml(shown) if isinstance(shown, dict | list) else f"{shown}\n"
