"""A ranking in words. The word "wins" is kept for a winner."""

from collections.abc import Sequence

from prexp.comparison.rankings import Ranking, Standing
from prexp.core.errors import listing

MOST_NAMED = 8
_LONGEST_LIST = 120  # letters; the table has any names that are left out


def on_baselines(found: Sequence[Ranking]) -> list[str]:
    """Where no job beats the baseline. Of a job alone, it says only that it is no better."""
    sentences = []
    for outcome, beats in (("no", "beats"), ("not clearly", "clearly beats")):
        failing = [one for one in found if one.beats_baseline == outcome]
        failing = [one for one in failing if outcome == "no" or len(one.standings) > 1]
        if failing and len(found) > 1:
            scopes = listing((one.scope for one in failing), MOST_NAMED)
            sentences.append(f"No job {beats} the baseline, which ignores the inputs, for {scopes}.")
        elif failing:
            best, metric = failing[0].standings[0], failing[0].metric
            sentences.append(
                f"No job {beats} the baseline: {best.name} has {metric} {best.value:.4g}, "
                f"and ignoring the inputs gives {best.record.trivial[metric]:.4g}."
            )
    return sentences


def on_rivals(ranking: Ranking) -> str:
    """Empty for a job alone."""
    (best, *others), metric = ranking.standings, ranking.metric
    name = best.name
    if not others:
        return ""
    if not ranking.is_paired:
        return "These jobs were tested on different splits, so no test can pair them."
    if not ranking.test:
        return (
            f"{name} leads on {metric}, but these splits allow no test of that. "
            "Use splitter=kfold for a verdict."
        )
    if ranking.control:
        return _against_control(ranking, ranking.control)
    if close := [other for other in others if not other.differs]:
        contenders = _contenders([best, *close], len(ranking.standings))
        return (
            f"No clear winner: {name} comes first on {metric}, but the best may be {contenders} "
            f"({ranking.test}, 5% level). {_least_shown(close)}"
        )
    rivals = others[0].name if len(others) == 1 else f"each of the other {len(others)}"
    p = max(other.p or 0 for other in others)
    opening = f"{name} wins" if ranking.winner else f"{name} comes first"
    return (
        f"{opening}: its {metric} is significantly better than that of {rivals} "
        f"({ranking.test}, p ≤ {max(p, 1e-4):.2g})."
    )


def _against_control(ranking: Ranking, control: Standing) -> str:
    place = ranking.standings.index(control)
    above, below = ranking.standings[:place], ranking.standings[place + 1 :]
    close = [one for one in (*above, *below) if not one.differs]
    outcomes = outcomes_in_words(
        better=[one.name for one in above if one.differs],
        worse=[one.name for one in below if one.differs],
        close=[one.name for one in close],
    )
    sentence = f"Against {control.name}, on {ranking.metric}: {outcomes} ({ranking.test}, 5% level)."
    return f"{sentence} {_least_shown(close)}" if close else sentence


def outcomes_in_words(better: Sequence[str], worse: Sequence[str], close: Sequence[str]) -> str:
    """How the others fare against a control."""
    kinds = {"significantly better": better, "significantly worse": worse, "not clearly different": close}
    return "; ".join(
        f"{listing(names, MOST_NAMED)} {'is' if len(names) == 1 else 'are'} {words}"
        for words, names in kinds.items()
        if names
    )


def _contenders(first: Sequence[Standing], jobs: int) -> str:
    if len(first) == 2:
        return f"{first[0].name} or {first[1].name}"
    if len(first) == jobs:
        return f"any of the {jobs:,}"
    names = ", ".join(one.name for one in first)
    return f"any of the first {len(first):,}" + (f": {names}" if len(names) <= _LONGEST_LIST else "")


def _least_shown(close: Sequence[Standing]) -> str:
    gap = max(one.least_shown or 0 for one in close)
    if not gap:
        return "No test row tells them apart."
    return f"These data could have shown a gap of about {gap:.2g} or more."
