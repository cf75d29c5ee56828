"""What a report opens with: who came first, with what figure, and whether that is more than chance."""

from collections import Counter
from collections.abc import Sequence

from prexp.comparison.rankings import Ranking
from prexp.comparison.sentences import on_baselines, on_rivals
from prexp.comparison.verdict import Verdict
from prexp.core.errors import counted, listing
from prexp.reports.displays import Table
from prexp.reports.ranking_tables import Row, Section, span
from prexp.reports.tables import as_text


def answer(verdict: Verdict, sections: Sequence[Section]) -> list[str]:
    """Where there are several rankings, each one's own verdict is left for its section."""
    lines = on_baselines(verdict.rankings)
    contested = [section.ranking for section in sections if section.ranking]
    if verdict.across:
        return [*lines, *verdict.across.sentences]
    if len(contested) > 1:
        return [*lines, _tally(contested)]
    if not sections:
        return ["No job could be ranked."]
    ranking, rows = sections[0].ranking, sections[0].rows
    if ranking:
        return [*lines, on_rivals(ranking), _figures(rows[0])]
    return [*lines, *(map(_figures, rows) if len(rows) == 1 else _ranges(rows))]


def firsts_table(sections: Sequence[Section]) -> Table:
    """The first job of each ranking."""
    rows = []
    for section in sections:
        if section.ranking:
            first = section.rows[0]
            figure = [f"{first.metric} {as_text(first.value)}", span(first.interval), first.baseline]
            rows.append([section.heading, first.standing.name, *figure, _lead(section.ranking)])
    return Table(["ranking", "first", "figure", "95% interval", "baseline", "its lead"], rows)


def _lead(ranking: Ranking) -> str:
    if not ranking.test or ranking.control:
        return "not tested"
    return "significant" if all(one.differs for one in ranking.standings[1:]) else "may be chance"


def _tally(rankings: Sequence[Ranking]) -> str:
    firsts = Counter(ranking.standings[0].name for ranking in rankings).most_common()
    (leader, count), others = firsts[0], firsts[1:]
    text = f"{leader} comes first in {count if others else 'each'} of the {len(rankings):,} rankings"
    if others:
        text += f", {listing((f'{name} in {count}' for name, count in others), 5)}"
    leads = Counter(map(_lead, rankings))
    if leads["not tested"] == len(rankings):
        return f"{text}."
    return f"{text}. The lead is significant in {leads['significant'] or 'none'} of them."


def _figures(row: Row) -> str:
    text = f"{row.record.name} has {row.metric} {as_text(row.value)}"
    if row.interval:
        text += f" (95% interval: {span(row.interval)})"
    if row.baseline is not None:
        text += f", where ignoring the inputs gives {as_text(row.baseline)}"
    return f"{text}."


def _ranges(rows: Sequence[Row]) -> list[str]:
    lines = []
    for metric in dict.fromkeys(row.metric for row in rows):
        own = sorted((row for row in rows if row.metric == metric), key=lambda row: row.value or 0)
        ends = [f"{as_text(row.value)} ({row.record.name})" for row in (own[0], own[-1])]
        span_of_jobs = f"Over {counted(len(own), 'job')}, {metric} runs from {ends[0]} to {ends[1]}."
        lines.append(span_of_jobs if len(own) > 1 else _figures(own[0]))
    return lines
