"""The Markdown at the top of a run's page in MLflow."""

import re
from pathlib import Path

from prexp.core.record import JobRecord, SweepRecord
from prexp.core.settings import name_key

_RANKING = "ranking.md"
_LONGEST = 7500  # MLflow holds 8,000 characters
_ENTITIES = {"\\<": "&lt;", "\\&": "&amp;", "\\$": "$"}
_CUT = "\n\n…"
_MORE = "The whole verdict and ranking are in report.html, among the artifacts."


def description_of(record: JobRecord | SweepRecord, folder: Path) -> str:
    """A sweep's verdict and ranking; why a job failed, and what the short words in its name stand for."""
    if isinstance(record, JobRecord):
        paragraphs = (
            list(map(_escaped, f"Failed: {record.error[:1000]}".splitlines())) if record.error else []
        )
        paragraphs += [
            _escaped(f"{word} stands for {meaning}")
            for word, meaning in name_key([record]).items()
            if word in record.name
        ]
    else:
        paragraphs = list(map(_escaped, record.verdict.splitlines()))
        if record.status == "KILLED":
            paragraphs.append("The sweep was interrupted. To go on, run its command with resume=true.")
        if _RANKING in record.files:
            paragraphs.append(_MORE)
            paragraphs.append(_adapted((folder / _RANKING).read_text("utf-8", "replace")))
    text = "\n\n".join(filter(None, paragraphs))
    if len(text) <= _LONGEST:
        return text
    return (text[:_LONGEST].rpartition("\n")[0] or text[:_LONGEST]) + _CUT


def _adapted(table: str) -> str:
    """MLflow's Markdown knows fewer escapes than others, and leaves no room between cells."""
    text = re.sub(r"\\.", lambda escape: _ENTITIES.get(escape[0], escape[0]), table)
    return text.replace(" | ", "&ensp; | ")


def _escaped(text: str) -> str:
    """On one line, and with no sign that Markdown or HTML would act on."""
    marked = re.sub(r"[\\`*_\[\]#|~!]", r"\\\g<0>", " ".join(text.split()))
    return marked.replace("&", "&amp;").replace("<", "&lt;")
