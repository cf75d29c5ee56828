"""report.html: one file that holds a whole sweep."""

from base64 import b64encode
from collections.abc import Mapping
from importlib.resources import files

from jinja2 import Template

from prexp.comparison.verdict import Verdict
from prexp.reports import summary
from prexp.reports.tables import as_text


def report_page(
    title: str,
    command: str,
    verdict: Verdict,
    sections: Mapping[str, Mapping[str, bytes]],
    metric: str | None = None,
) -> str:
    """`sections` gives the PNG files to show under each heading."""
    template = Template(files("prexp.reports").joinpath("report.html").read_text("utf-8"), autoescape=True)
    records = verdict.records
    return template.render(
        title=title,
        command=command,
        sentences=verdict.sentences,
        context=summary.context(records),
        cautions=summary.failures(records) + summary.cautions(records, metric),
        table=summary.ranking_table(verdict),
        as_text=as_text,
        sections={
            heading: {name: b64encode(content).decode() for name, content in images.items()}
            for heading, images in sections.items()
            if images
        },
        versions=records[0].versions if records else {},
    )
