"""`prexp [-m] [overrides]`."""

import shlex
import sys
from typing import TYPE_CHECKING, NoReturn

from prexp.cli.main import check_interrupted
from prexp.cli.parser import nearby
from prexp.core.errors import UsageError, counted, listing
from prexp.tracking.mirror import Mirror

if TYPE_CHECKING:
    from prexp.runner.invocation import Invocation

_ONLY_INFORM = (
    "-h",
    "--help",
    "--hydra-help",
    "-c",
    "--cfg",
    "-i",
    "--info",
    "-sc",
    "--shell-completion",
    "--version",
)


def main(arguments: list[str]) -> int:
    """Runs one job or a sweep, or answers one of Hydra's flags."""
    # Started before anything else, since loading MLflow is the longest part of a small run.
    only_informs = any(one.partition("=")[0] in _ONLY_INFORM for one in arguments)
    mirrors = [] if only_informs or "tracking=none" in arguments else [Mirror(warns=True)]
    try:
        return _run(arguments, mirrors)
    except UsageError:
        for mirror in mirrors:
            mirror.abandon()
        raise
    finally:
        for mirror in mirrors:
            mirror.close()


def _run(arguments: list[str], mirrors: list[Mirror]) -> int:
    from prexp.config.composer import Composer, get_args_parser
    from prexp.config.printing import config_text
    from prexp.config.specs import Study
    from prexp.runner.pools.lifetimes import start_early
    from prexp.runner.stores import store_of
    from prexp.store.outputs import Outputs

    parser = get_args_parser()
    parser.prog = "prexp"
    parser.error = _refuse  # type: ignore[method-assign]
    args = parser.parse_intermixed_args(arguments)
    if args.experimental_rerun:
        raise UsageError("--experimental-rerun is not supported. Use prexp reproduce RUN.")
    if (args.package or args.resolve) and not (args.cfg or args.help or args.info):
        raise UsageError("--package and --resolve are for printing the config. Add --cfg job.")
    composer = Composer(
        [folder for folder in (args.config_dir, args.config_path) if folder], args.config_name
    )
    study = Study(composer, [] if args.shell_completion else args.overrides, args.multirun)
    if args.help or args.hydra_help or args.info or args.shell_completion:
        composer.inform(args, study.first_groups)
        return 0
    if args.cfg:
        print(config_text(study, args.cfg, args.package, args.resolve), end="")
        return 0
    specs = study.specs()
    start_early()
    if address := store_of(specs):
        if not mirrors:
            mirrors.append(Mirror(warns=True))
        mirrors[0].open(address.uri, Outputs.here().root)

    from prexp.reports import terminal
    from prexp.runner.invocation import Invocation
    from prexp.runner.summarising import tracebacks_of

    command = shlex.join(["prexp", *arguments])
    invocation = Invocation(study, specs, command, address, mirrors[0] if address else None, own_process=True)
    try:
        with terminal.progress_bar() as show:

            def progress(done: int, total: int) -> None:
                check_interrupted()
                show(done, total)

            invocation.run(progress)
    except KeyboardInterrupt as interrupt:
        if invocation.done and invocation.folder:
            interrupt.add_note(
                f"{len(invocation.done)} of {counted(len(invocation.specs), 'job')} are kept "
                f"in {nearby(invocation.folder)}. "
                "To go on, run the same command with resume=true."
            )
        raise
    terminal.show_verdict(invocation.verdict, tracebacks=tracebacks_of(invocation.jobs))
    terminal.say(["", *_where_results_are(invocation)])
    invocation.wait_for_mlflow()
    terminal.say(_next_steps(invocation))
    if invocation.tracking_problem:
        print(invocation.tracking_problem, file=sys.stderr)
    return int(any(job.record.status != "FINISHED" for job in invocation.jobs))


def _refuse(message: str) -> NoReturn:
    raise UsageError(f"{message}. See prexp --help.")


def _where_results_are(invocation: "Invocation") -> list[str]:
    assert invocation.folder is not None
    folder = nearby(invocation.folder)
    lines = []
    if invocation.resumed:
        lines.append(f"Resumed: {counted(len(invocation.resumed), 'job')} finished earlier, and skipped.")
    records = [job.record for job in invocation.jobs if job.record.id not in invocation.resumed]
    for reuse, amount in (("cached", "all"), ("partly cached", "some")):
        if names := [record.name for record in records if record.reuse == reuse]:
            jobs = f" of {counted(len(names), 'job')} ({listing(names, 3)})" if len(records) > 1 else ""
            lines.append(f"Reused:  {amount} scores{jobs}, from outputs/cache. cache=false fits them again.")
    return [*lines, f"Results: {folder}/results.csv", f"Report:  {folder}/report.html"]


def _next_steps(invocation: "Invocation") -> list[str]:
    from prexp.store.outputs import Outputs
    from prexp.tracking.pages import way_to

    address, verdict = invocation.address, invocation.verdict
    lines = []
    if len(verdict.rankings) == 1:
        best = verdict.rankings[0].standings[0].record
        run_id = invocation.run_ids.get(best.id, best.id)[:8]
        which = f"   ({best.name})" if len(verdict.records) > 1 else ""
        lines.append(f"Use it:  prexp predict {run_id} NEW_DATA -o OUT.csv{which}")
    if address and invocation.run_ids:
        given = invocation.specs[0].recorded["tracking"].get("uri")
        lines.append(f"MLflow:  {way_to(invocation.study.id, address, Outputs.here(), given)}")
    return lines
