"""A sweep's tables as CSV, Markdown and LaTeX."""

from prexp.comparison.verdict import Verdict
from prexp.reports import paper
from prexp.reports.latex import latex
from prexp.reports.ranking_tables import ranking_table, sections
from prexp.reports.tables import csv_bytes, markdown, markdown_text

RANKING, DATA_SETS = "ranking", "data_sets"


def table_files(verdict: Verdict) -> dict[str, bytes]:
    """The rankings, and for several data sets the table over them all."""
    table = ranking_table(verdict)
    files = {
        f"{RANKING}.csv": csv_bytes(table.header, table.rows),
        f"{RANKING}.md": _rankings_in_markdown(verdict).encode(),
        f"{RANKING}.tex": latex(table).encode(),
    }
    if across := verdict.across:
        table, numbers, caption = (
            paper.paper_table(across),
            paper.paper_numbers(across),
            paper.paper_caption(across),
        )
        files[f"{DATA_SETS}.csv"] = csv_bytes(numbers.header, numbers.rows)
        files[f"{DATA_SETS}.md"] = f"{markdown(table)}\n{markdown_text(caption)}\n".encode()
        files[f"{DATA_SETS}.tex"] = latex(table, caption).encode()
    return files


def _rankings_in_markdown(verdict: Verdict) -> str:
    blocks = []
    for section in sections(verdict, companions=4):
        if section.heading:
            blocks.append(f"### {markdown_text(section.heading)}\n")
        blocks.append(markdown(section.table))
        if section.note:
            blocks.append(f"{markdown_text(section.note)}\n")
    return "\n".join(blocks)
