"""What was run, in sentences fit for the methods section of a paper. They come from the records alone."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from prexp.comparison.names import Names, common_setting
from prexp.core.errors import counted, listing
from prexp.core.record import JobRecord, flattened
from prexp.core.schema import LEARNER_GROUPS, Preprocess
from prexp.core.schema.encoding_keys import with_embed_section
from prexp.core.settings import shown
from prexp.metrics.metric import CLASSIFICATION, CLUSTERING, MULTI_LABEL
from prexp.reports import phrases

Config = Mapping[str, Any]
_VECTORS = "vectors"
_LONGEST_VALUE = 60  # letters
_MOST_VALUES, _MOST_PARAGRAPHS, _MOST_CLASSES = 12, 12, 12


def methods_section(records: Sequence[JobRecord], names: Names) -> dict[str, list[str]]:
    """The paragraphs on each topic. Where the jobs differ, they name each value that was used."""
    topics = {
        "Data": _each(records, _data),
        "Learner": [" ".join(_learners(records))],
        "Preprocessing": [" ".join(_preprocessing(records))],
        "Splits": _each(records, _splits, names),
        "Selection": _each(records, _selection, names),
        "Other steps": [" ".join(_other_steps(records))],
        "Costs": _each(records, _costs, names),
        "Decisions": _each(records, _decision, names),
        "Run": [" ".join(_run(records))],
    }
    return {topic: paragraphs for topic, paragraphs in topics.items() if any(paragraphs)}


def _each(
    records: Sequence[JobRecord], paragraph: Callable[[JobRecord], str], names: Names | None = None
) -> list[str]:
    """Given `names`, each of several paragraphs says which jobs it holds for."""
    jobs: dict[str, list[JobRecord]] = {}
    for record in records:
        jobs.setdefault(paragraph(record), []).append(record)
    paragraphs = []
    for text, own in list(jobs.items())[:_MOST_PARAGRAPHS]:
        if text and names and len(jobs) > 1:
            text = f"For {_scope(own, records, names)}, {text[0].lower()}{text[1:]}"
        paragraphs.append(text)
    if len(jobs) > _MOST_PARAGRAPHS:
        paragraphs.append(f"The jobs' records have {len(jobs) - _MOST_PARAGRAPHS:,} more variants.")
    return list(filter(None, paragraphs))


def _scope(own: Sequence[JobRecord], records: Sequence[JobRecord], names: Names) -> str:
    """What these jobs have in common, if no other job has it too."""
    if len(own) == 1:
        return own[0].name
    common = common_setting([one.varied for one in own])
    if sum(common_setting([common, one.varied]) == common for one in records) == len(own):
        return names.of(common)
    return f"{len(own):,} jobs, such as {own[0].name}"


def _and(words: Iterable[str], last: str = "and") -> str:
    *others, final = words
    return f"{', '.join(others)} {last} {final}" if others else final


def _values(values: Iterable[object]) -> str:
    texts = dict.fromkeys(map(shown, values))
    distinct = list(
        dict.fromkeys(text if len(text) <= _LONGEST_VALUE else "as in config.yaml" for text in texts)
    )
    if len(distinct) > _MOST_VALUES:
        return f"{', '.join(distinct[:3])}, …, {distinct[-1]} ({len(distinct):,} values)"
    return _and(distinct, "or")


def _settings(configs: Iterable[Config], but: Sequence[str] = ()) -> str:
    """As in ` (k = 1, 3 or 5; distance = euclidean)`."""
    values: dict[str, list[object]] = {}
    for config in configs:
        for key, value in flattened(dict(config)).items():
            if key not in (*but, "_target_") and "_space_" not in key:
                values.setdefault(key.removesuffix("._target_"), []).append(value)
    given = {key: _values(own) for key, own in values.items() if any(one is not None for one in own)}
    parts = [f"{key}{' ' if words.startswith('tuned ') else ' = '}{words}" for key, words in given.items()]
    return f" ({'; '.join(parts)})" if parts else ""


def _parts(configs: Iterable[Config]) -> list[str]:
    """Each kind of estimator or step, with all the settings that it had."""
    kinds: dict[str, list[Config]] = {}
    for config in configs:
        kinds.setdefault(str(config.get("_target_")), []).append(config)
    return [phrases.part_name(target) + _settings(own) for target, own in kinds.items()]


def _configs(records: Sequence[JobRecord]) -> list[Config]:
    """The candidates of a selection take the place of their job."""
    configs: list[Config] = []
    for record in records:
        configs += [_with_ranges(one.config, one.space) for one in record.candidates] or [record.config]
    return configs


def _with_ranges(config: Config, space: Mapping[str, Config]) -> Config:
    """A key that was tuned has its range in words, since its value in the config may never have been used."""
    changed = dict(config)
    for key, allowed in space.items():
        name, _, rest = key.partition(".")
        if not rest:
            changed[name] = phrases.searched(allowed)
        elif isinstance(changed.get(name), dict):
            changed[name] = _with_ranges(changed[name], {rest: allowed})
    return changed


def _data(record: JobRecord) -> str:
    data, config = record.data, record.config["dataset"]
    source = f" ({config['path']})" if config.get("path") else ""
    inputs, _, left_out = data.roles_in_brief.partition("; left out: ")
    text = f"The data set {data.name}{source} has {counted(data.rows, 'row')}, with {phrases.inputs(inputs)}."
    text += f" Left out of the inputs: {left_out}." if left_out else ""
    text += f" The task was {record.task}"
    targets = data.roles.get("target", [])
    if record.task == MULTI_LABEL:
        text += f", with {counted(len(data.classes), 'label')} ({listing(data.classes, _MOST_CLASSES)})"
    elif targets or data.classes:
        if targets:
            use = "the clusters were judged against" if record.task == CLUSTERING else "the target was"
            text += f", and {use} '{targets[0]}'"
        if data.classes:
            text += f", with {len(data.classes):,} classes ({listing(data.classes, _MOST_CLASSES)})"
    text += "."
    for key, sentence in phrases.COLUMN_KEYS.items():
        if value := config.get(key):
            names = value if isinstance(value, list) else [value]
            text += " " + sentence.format(_and(f"'{name}'" for name in names))
    return text


def _learners(records: Sequence[JobRecord]) -> list[str]:
    sentences = []
    for group in LEARNER_GROUPS:
        learners = _parts(config[group] for config in _configs(records) if config.get(group))
        if learners:
            sentences.append(f"The {group}{'s were' if len(learners) > 1 else ' was'} {_and(learners)}.")
    return sentences


def _preprocessing(records: Sequence[JobRecord]) -> list[str]:
    sentences = []
    kinds_taken = list(dict.fromkeys(kind for record in records for kind in _takes(record)))
    for kind in kinds_taken:
        if kind != _VECTORS:
            scope = "Some pipelines" if len(kinds_taken) > 1 else "The pipeline"
            sentences.append(f"{scope} got {'the' if kind == 'table' else 'each'} {kind} as it was read.")
    fitted = _encoding([record for record in records if _VECTORS in _takes(record)]) + _later_steps(records)
    if fitted and any(record.splits.method != "whole" for record in records):
        fitted.append("All of this was fitted on the training rows of each split alone.")
    return sentences + fitted


def _takes(record: JobRecord) -> list[str]:
    """A record that does not say is taken to be encoded, unless its inputs could have been used whole."""
    if record.takes:
        return record.takes
    if record.config["preprocess"].get("raw"):
        return ["table"]
    return [] if record.data.roles.keys() & phrases.MAY_GO_WHOLE else [_VECTORS]


def _encoding(records: Sequence[JobRecord]) -> list[str]:
    configs = [with_embed_section(config["preprocess"]) for config in _configs(records)]
    roles = {role for record in records for role in record.data.roles}
    sentences = [sentence for role, sentence in phrases.ENCODINGS.items() if role in roles]
    unembedded = [config for config in configs if not config.get("embed")]
    if unembedded and roles & phrases.SCALED_ROLES:
        scales = dict.fromkeys(phrases.scaling(config.get("scale", "standard")) for config in unembedded)
        gaps = dict.fromkeys(phrases.GAPS[record.keeps_gaps] for record in records)
        sentences.append(f"Numbers were {_and(scales, 'or')}, and any gaps were {_and(gaps, 'or')}.")
    for key, sentence in phrases.DESCRIPTORS.items():
        if own := [config[key] for config in configs if config.get(key)]:
            sentences.append(sentence.format(_settings(own)))
    if unembedded and "text" in roles:
        weights = _settings(config.get("tfidf") or {} for config in unembedded)
        sentences.append(f"Text became TF-IDF weights{weights}.")
    return sentences


def _later_steps(records: Sequence[JobRecord]) -> list[str]:
    configs = [config["preprocess"] for config in _configs(records)]
    sentences = []
    chains = [_steps(config) for config in configs]
    kinds: dict[tuple[str, ...], list[list[Config]]] = {}
    for chain in filter(None, chains):
        kinds.setdefault(tuple(str(step.get("_target_")) for step in chain), []).append(chain)
    for own_chains in kinds.values():
        steps = [words for step in zip(*own_chains, strict=True) for words in _parts(step)]
        scope = "Then came" if len(own_chains) == len(chains) else "Some pipelines then had"
        sentences.append(f"{scope} {', then '.join(steps)}.")
    return sentences


def _steps(preprocess: Config) -> list[Config]:
    """A `_target_` and the keys beside it are the first."""
    own = {key: value for key, value in preprocess.items() if key not in Preprocess.model_fields}
    steps = preprocess.get("steps") or {}
    return [*([own] if "_target_" in own else []), *(steps.values() if isinstance(steps, dict) else steps)]


def splits_in_words(record: JobRecord) -> str:
    """As in `stratified 5-fold cross-validation, repeated twice`."""
    return _splitter(record.config["splitter"], record, record.splits.count)


def _splitter(config: Config, record: JobRecord, count: int | None = None) -> str:
    has_classes = record.task in (CLASSIFICATION, MULTI_LABEL)
    words = phrases.splitter(config, record.config["dataset"], has_classes, count)
    return words or f"{config.get('_target_') or config['method']}{_settings([config], ('method',))}"


def _splits(record: JobRecord) -> str:
    text = f"Each job was evaluated by {splits_in_words(record)}."
    if (group := record.config["dataset"].get("group")) and record.splits.method != "whole":
        text += f" Rows were grouped by '{group}', and no group was on both sides of a split."
    return text


def _selection(record: JobRecord) -> str:
    config = record.config.get("selection") or {}
    if config.get("method", "none") == "none":
        return ""
    metric = config.get("metric") or record.rank
    inner = _splitter(config["splitter"], record)
    if config["method"] == "nested":
        keys = listing(dict.fromkeys(key for one in record.candidates for key in one.setting))
        search = f"a grid search over {counted(len(record.candidates), 'candidate')}"
    else:
        keys = "the tuned settings" if len(record.candidates) == 1 else "a candidate and its tuned settings"
        search = f"{phrases.SEARCHES.get(config['search'], 'a search')} with a budget of {config['budget']}"
    rule = " and the one-standard-error rule" if config.get("choose") == "one_se" else ""
    return (
        f"Inside each training part, {search} chose {keys or 'the settings'}, "
        f"by the {metric} of {inner}{rule}. The choice was then fitted on the whole training part."
    )


def _other_steps(records: Sequence[JobRecord]) -> list[str]:
    sentences = []
    for group, (default, opening) in phrases.OTHER_STEPS.items():
        methods: dict[str, list[JobRecord]] = {}
        for record in records:
            config = record.config.get(group) or {}
            methods.setdefault(config.get("method", default), []).append(record)
        for method, own in methods.items():
            if method != default:
                configs = [{**one.config, **config}[group] for one in own for config in _configs([one])]
                name = phrases.METHODS.get(method, method)
                scope = "" if len(methods) == 1 else f", in {counted(len(own), 'job')}"
                sentences.append(f"{opening} {name}{_settings(configs, ('method', 'hidden'))}{scope}.")
    supervisions = [one.config.get("supervision") or {} for one in records]
    if any(one.get("method") in ("gan", "label_spreading") for one in supervisions):
        sentences.append("Beside a GAN or label spreading, the classifier gave only the supervised accuracy.")
    hidden = [one.get("hidden", 0) for one in supervisions]
    if any(hidden):
        sentences.append(f"A share of {_values(hidden)} of the training labels was hidden.")
    if any((one.config.get("metric") or {}).get("importance") for one in records):
        sentences.append("Each column's importance was found by shuffling it among the test rows.")
    return sentences


def _costs(record: JobRecord) -> str:
    return record.costs and f"{record.costs[0].upper()}{record.costs[1:]}."


def _decision(record: JobRecord) -> str:
    if not record.costs:
        return ""
    config = record.config["decision"]
    if record.target:
        return "The threshold for a {} of {:g} was fitted inside each training part.".format(*record.target)
    text = phrases.RULES.get(config["rule"], f"Decisions followed the rule {config['rule']}").format(**config)
    priors = config.get("priors", "train")
    if config["rule"] == "bayes" and record.has_plain_costs and priors == "train":
        return "The decisions were the classifier's own."
    if priors != "train":
        text += ", with equal priors" if priors == "equal" else f", with the priors {shown(priors)}"
    return f"{text}."


def _run(records: Sequence[JobRecord]) -> list[str]:
    if not records:
        return []
    days = sorted(
        {time.strftime("%Y-%m-%d", time.localtime(one.started / 1000)) for one in records if one.started}
    )
    when = "" if not days else f" on {days[0]}" if len(days) == 1 else f" from {days[0]} to {days[-1]}"
    versions = [
        f"{name} {_values(one.versions[name] for one in records if name in one.versions)}"
        for name in ("prexp", "scikit-learn")
        if name in records[0].versions
    ]
    tools = f", with {_and(versions)}" if versions else ""
    seeds = _values(one.config["seed"] for one in records)
    jobs = "The job" if len(records) == 1 else f"The {len(records):,} jobs"
    return [f"{jobs} ran{when}{tools}.", f"The seed was {seeds}.", *on_reuse(records)]


def on_reuse(records: Sequence[JobRecord]) -> list[str]:
    """Which jobs did not make all their fits for themselves."""
    counts: Counter[str] = Counter(record.reuse for record in records)
    sentences = []
    for reuse, words in phrases.REUSE.items():
        if count := counts[reuse]:
            jobs = "The job" if len(records) == 1 else "All the jobs" if count == len(records) else ""
            sentences.append(f"{jobs or f'Of the jobs, {count:,}'} {words}.")
    return [*sentences, "That changes no result."] if sentences else []
