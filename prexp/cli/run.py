"""`prexp [-m] [overrides]`."""

import shlex
import sys
from typing import TYPE_CHECKING, Any

from prexp.cli.main import check_interrupted
from prexp.cli.parser import nearby
from prexp.core.errors import UsageError, counted
from prexp.tracking.mirror import Mirror

if TYPE_CHECKING:
    from prexp.config.specs import Study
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
    # Started before anything else, since loading MLflow is the longest part of a small run.
    likely = "tracking=none" not in arguments and not any(
        one.partition("=")[0] in _ONLY_INFORM for one in arguments
    )
    mirrors = [Mirror(warns=True)] if likely else []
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
    from prexp.config.specs import Study
    from prexp.runner.stores import store_of
    from prexp.store.outputs import Outputs

    parser = get_args_parser()
    parser.prog, parser.error = "prexp", _refuse  # type: ignore[method-assign]
    args = parser.parse_intermixed_args(arguments)
    composer = Composer(
        [folder for folder in (args.config_dir, args.config_path) if folder], args.config_name
    )
    study = Study(composer, [] if args.shell_completion else args.overrides, args.multirun)
    if args.help or args.hydra_help or args.info or args.shell_completion:
        composer.inform(args, study.first_groups)
        return 0
    if args.cfg:
        _show_config(study, args)
        return 0
    specs = study.specs()
    if address := store_of(specs):
        mirrors[:] = mirrors or [Mirror(warns=True)]
        mirrors[0].open(address.uri, Outputs.here().root)

    from prexp.reports import terminal
    from prexp.runner.invocation import Invocation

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
                f"{len(invocation.done)} of {counted(len(specs), 'job')} are kept "
                f"in {nearby(invocation.folder)}. "
                "To go on, run the same command with resume=true."
            )
        raise
    terminal.show_verdict(invocation.verdict)
    terminal.say(["", *_directions(invocation)])
    if invocation.tracking_problem:
        print(invocation.tracking_problem, file=sys.stderr)
    return int(any(job.record.status != "FINISHED" for job in invocation.jobs))


def _refuse(message: str) -> Any:
    raise UsageError(f"{message}. See prexp --help.")


def _show_config(study: "Study", args: Any) -> None:
    """That of the first job."""
    from omegaconf import OmegaConf

    from prexp.config.resolving import resolved, without_secrets

    config = study.configs()[0][0]
    config = resolved(config)[1] if args.resolve else without_secrets(config)
    shown = {} if args.cfg == "hydra" else config
    if args.cfg != "job":
        shown = {"hydra": OmegaConf.to_container(study.composed.whole.hydra), **shown}
    for part in args.package.split(".") if args.package not in (None, "_global_") else ():
        if not isinstance(shown, dict) or part not in shown:
            raise UsageError(
                f"The config has no package '{args.package}'. Leave out --package to see all of it."
            )
        shown = shown[part]
    print(OmegaConf.to_yaml(shown) if isinstance(shown, dict | list) else f"{shown}\n", end="")


def _directions(invocation: "Invocation") -> list[str]:
    from prexp.tracking.address import runs_page

    assert invocation.folder is not None
    folder, address, verdict = nearby(invocation.folder), invocation.address, invocation.verdict
    lines = [f"Resumed: {counted(invocation.reused, 'job')} finished earlier, and skipped."] * bool(
        invocation.reused
    )
    lines += [f"Results: {folder}/results.csv", f"Report:  {folder}/report.html"]
    if len(verdict.contests) == 1:
        best = verdict.contests[0].standings[0].record
        run_id = invocation.run_ids.get(best.id, best.id)[:8]
        lines.append(
            f"Use it:  prexp predict {run_id} NEW_DATA -o OUT.csv"
            + f"   ({best.name})" * (len(verdict.records) > 1)
        )
    if address and invocation.run_ids:
        given = invocation.specs[0].recorded["tracking"].get("uri")
        experiment = next(iter(invocation.experiment_ids.values()), None)
        page = address.is_server and experiment and runs_page(address.uri, experiment)
        command = f"prexp ui tracking.uri={shlex.quote(given)}" if given else "prexp ui"
        lines.append(f"MLflow:  {page or command}")
    return lines
