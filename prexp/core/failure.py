"""Why a job failed, and where in the user's own code."""

import sysconfig
import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from prexp.core.errors import reason

_MOST_FRAMES = 6
_LONGEST_REASON = 1000


@dataclass(frozen=True)
class Failure:
    message: str  # the reason, and below it the frames that are the user's
    traceback: str = ""

    @classmethod
    def of(cls, error: BaseException) -> Self:
        lines = [reason(error)[:_LONGEST_REASON]]
        for frame in _own_frames(error)[-_MOST_FRAMES:]:
            lines.append(f"  {_nearby(Path(frame.filename))}, line {frame.lineno}, in {frame.name}")
            if frame.line:
                lines.append(f"    {frame.line}")
        return cls("\n".join(lines), "".join(traceback.format_exception(error)))


def _own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if _is_own(frame.filename)]
    if not frames and error.__cause__:
        return _own_frames(error.__cause__)
    return frames


def _is_own(filename: str) -> bool:
    """Neither prexp's, nor Python's, nor an installed library's."""
    path = Path(filename)
    if filename.startswith("<frozen") or path.suffix in (".pyx", ".pxi"):
        return False
    if "site-packages" in path.parts or "dist-packages" in path.parts:
        return False
    return not any(
        path.is_relative_to(home) for home in (Path(__file__).parents[1], sysconfig.get_path("stdlib"))
    )


def _nearby(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
