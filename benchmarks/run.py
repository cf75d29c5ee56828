"""Prints the tables of docs/performance.md, which has the method. Usage: run.py [WORD ...]

Words choose the rows whose names hold them.
"""

import os
import sys
import tempfile
from functools import cache
from pathlib import Path

import contests
import growth
import numpy as np
from timing import PREXP, empty_store, timed


def heading(title, *columns):
    print(f"\n## {title}\n\n| {' | '.join(columns)} |\n{'|---' * len(columns)}|")


def line(*cells):
    print(f"| {' | '.join(cells)} |", flush=True)


def compared(contest, own, peer):
    """The cell on the two sides' answers, and whether they are as near as they should be."""
    if not peer.answers or contest.tolerance is None:
        return "not compared", True
    gaps = np.subtract(own.answers, peer.answers)
    if contest.by_mean:
        means = f"mean error {np.mean(own.answers):.4f}, {np.mean(peer.answers):.4f}"
        return means, gaps.mean() <= contest.tolerance
    return f"{abs(gaps).max():.4f}", abs(gaps).max() <= contest.tolerance


def run_contests(folder, reference, store, is_chosen):
    """The names of the rows whose answers disagree."""
    ours, disagreeing = cache(lambda arguments: timed((*PREXP, *arguments), store)), []
    for title, table in contests.TABLES.items():
        heading(title, "Work", "prexp", "Peer", "Ratio", "Memory: prexp, peer", "Answers differ by")
        for contest in filter(lambda one: is_chosen(one.name), table(folder, reference)):
            own = ours(contest.arguments)
            timings = [timed(command, store, patience=contest.patience) for command in contest.peers]
            peer = min(timings, key=lambda one: one.seconds)
            answers, agree = compared(contest, own, peer)
            if not agree:
                disagreeing.append(contest.name)
            over, seconds = "" if peer.answers else "over ", f"{own.seconds:.1f} s"
            if contest.default:
                seconds += f"; by default {ours(contest.default).seconds:.1f} s"
            line(
                contest.name,
                seconds,
                f"{over}{peer.seconds:.1f} s",
                f"{over}{peer.seconds / own.seconds:.1f}×",
                f"{own.megabytes:,.0f} MB, {peer.megabytes:,.0f} MB",
                answers,
            )
    return disagreeing


def run_alone(folder, store, is_chosen):
    heading("The cache", "Work", "First run", "Second run", "Ratio")
    for name, first, second in growth.again(folder):
        if is_chosen(name):
            cold, warm = growth.in_turn((first, second), store)
            line(name, f"{cold:.1f} s", f"{warm:.1f} s", f"{cold / warm:.1f}×")
    heading("Ten times the size", "Work", "Usual size", "Ten times")
    for names, commands in growth.studies(folder):
        if any(map(is_chosen, names)):
            sizes = [growth.in_turn(commands(times), store) for times in (1, 10)]
            for name, usual, large in zip(names, *sizes, strict=True):
                line(name, f"{usual:.1f} s", f"{large:.1f} s")
    heading("Start-up and memory", "Work", "prexp", "Memory")
    for name, arguments, status in growth.extremes(folder):
        if is_chosen(name):
            own = timed((*PREXP, *arguments()), store, status)
            line(name, f"{own.seconds:.2f} s", f"{own.megabytes:,.0f} MB")


def main(words):
    def is_chosen(name):
        return not words or any(word in name for word in words)

    given = os.environ.get("PREXP_REFERENCE_DATA")
    if not given:
        print("PREXP_REFERENCE_DATA is not set, so the rows on public data are left out.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        store = empty_store(folder)
        disagreeing = run_contests(folder, given and Path(given).resolve(), store, is_chosen)
        run_alone(folder, store, is_chosen)
    if disagreeing:
        sys.exit(f"The two sides' answers differ by more than they should in: {'; '.join(disagreeing)}")


if __name__ == "__main__":
    main(sys.argv[1:])
