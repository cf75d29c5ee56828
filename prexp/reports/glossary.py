"""What each column of a ranking means, and what each file of a job shows."""

from collections.abc import Iterable

_COLUMNS = {
    "ranked by": "the metric that ranks this job",
    "95% interval": "where the figure would probably lie on new rows",
    "baseline": "the figure of the best answer that ignores the inputs",
    "behind the best": "the 95% interval of the gap to the first job; if it holds 0, the gap may be chance",
    "behind the control": "the 95% interval of the gap to the control; below 0, the job is the better one",
    "p": "below 0.05, the gap is more than chance, allowing for the number of jobs",
    "time (s)": "of fitting and predicting on all the splits; a shared or cached fit counts in full",
    "rejected": "the test rows with no decision, in all repeats; accuracy and recall count them as missed",
    "accepted_error": "the share of errors among the rows that were not rejected",
    "reject_rate": "the share of the test rows that got no decision",
    "accuracy": "the share of all test rows that were decided rightly",
    "error_rate": "the share of all test rows that were decided wrongly",
    "balanced_accuracy": "the mean over the classes of the share decided rightly",
    "supervised_accuracy": "the accuracy of the classifier on the labelled rows alone",
    "group_accuracy": "the share of the groups in which every test row was decided rightly",
    "line_accuracy": "the share of the lines that were read without a fault",
    "line_error_rate": "the share of the lines that were read wrongly, and not rejected",
    "character_error_rate": "the edits that would turn the readings into the transcripts, for each character",
    "miscut_rate": "the share of the lines that were cut into too many or too few pieces",
    "expected_cost": "the mean cost of a test row",
    "spending": "the mean price of the columns that were bought for a row; it is part of the cost",
    "normalized_cost": "the cost over the baseline's; above 1, ignoring the inputs is cheaper",
    "recall": "the share of the positive rows that were decided positive",
    "sensitivity": "the share of the positive rows that were decided positive",
    "specificity": "the share of the negative rows that were decided negative",
    "precision": "the share of the positive decisions that were right",
    "false_positive_rate": "the share of the negative rows that were decided positive",
    "flagged": "the share of the rows that were decided positive",
    "f1": "the harmonic mean of precision and recall",
    "roc_auc": "the chance that a positive row scores above a negative one",
    "average_precision": "the area under the curve of precision and recall",
    "log_loss": "the mean of minus the log of the true class's posterior",
    "brier": "the mean squared error of the posteriors",
    "mcc": "Matthews' correlation between truth and decision",
    "kappa": "Cohen's agreement beyond chance between truth and decision",
    "bayes_error": "the least error rate that any classifier can have on this data",
    "train_error": "the error rate on the training rows",
    "vapnik_bound": "Vapnik's upper bound on the error rate",
    "hamming_loss": "the share of the labels that were decided wrongly",
    "subset_accuracy": "the share of the rows with every label right",
    "rmse": "the root of the mean squared error",
    "train_rmse": "the root of the mean squared error on the training rows",
    "mse": "the mean squared error",
    "mae": "the mean absolute error",
    "r2": "the share of the target's variance that is explained",
    "adjusted_rand": "how well the clusters agree with the classes: 0 by chance, and 1 at best",
    "nmi": "the information that clusters and classes share, from 0 to 1",
    "silhouette": "how much nearer a row is to its own cluster than to the next, from -1 to 1",
    "bic": "the Bayesian information criterion; lower is better",
}
_MEANS = {
    "macro": "as a mean over the classes",
    "micro": "with the classes pooled",
    "weighted": "as a mean over the classes, weighted by their sizes",
}
_FILES = {
    "confusion_matrix.png": "Confusion matrix: what was decided for the rows of each true class.",
    "confusion_matrix.csv": "Confusion counts: the truth is in rows, and the decision in columns.",
    "class_metrics.csv": "Each class against the rest.",
    "roc.png": "ROC: what each threshold gives. Nearer the top left is better.",
    "roc_corner.png": "The corner of the ROC curves, enlarged.",
    "pr.png": "Precision and recall at each threshold. Nearer the top right is better.",
    "pr_corner.png": "The corner of the precision and recall curves, enlarged.",
    "reliability.png": "Reliability: posteriors that can be trusted lie on the diagonal.",
    "error_reject.png": "How the errors fall as more rows are rejected.",
    "cost_curve.png": "Cost curve: what the scores are worth under other costs. Lower is better.",
    "decision_curve.png": "Decision curve: the benefit of acting from each risk upwards. Higher is better.",
    "subgroups.png": "The ranking metric in each subgroup.",
    "subgroups.csv": "Each subgroup's figures, with their 95% intervals.",
    "subgroups_target.png": "The target's metric in each subgroup.",
    "splits.png": "The ranking metric in each site or period.",
    "splits.csv": "Each site's or period's figures, with their 95% intervals.",
    "splits_target.png": "The target's metric in each site or period.",
    "thresholds.csv": "Each split's threshold, and what it reached on the test rows.",
    "importance.png": "Importance: how much worse the job does when a column is shuffled.",
    "importance.csv": "Each column's importance.",
    "search.png": "The search: how the best figure improved from trial to trial.",
    "trials.csv": "Each setting that was tried, and its figure on the inner splits.",
    "selection.csv": "What was chosen in each split.",
    "validation_curve.png": "Each candidate's figure on the inner splits.",
    "validation_curve.csv": "Each candidate's figure in each split.",
    "decision_regions.png": "Where each class is decided.",
    "mistakes.png": "The mistakes of which the classifier was surest.",
    "map.png": "The true class of each cell of the grid, what was decided, and where the two differ.",
    "worst_lines.png": "The worst of the lines that were cut wrongly, and then the worst of the others.",
    "purchases.png": "The share of the rows for which each column was bought.",
    "purchases.csv": "Each column's price, and how often it was bought.",
    "spending.png": "The error rate against what was spent on columns.",
    "parse_trees.png": "The likeliest parse of a test string of each class.",
    "rules.csv": "Each class's rules, with their probabilities in the first split.",
    "fit.png": "Predictions against the truth.",
    "residuals.png": "The errors against the predictions.",
    "curve.png": "The fitted curve.",
    "clusters.png": "The clusters, on the two principal axes.",
    "sweep.png": "The ranking metric against what was swept.",
    "critical_difference.png": "The methods' mean ranks over the data sets. Lower is better.",
    "generalisation.png": "The error on test rows and on training rows.",
    "bias_variance.png": "The error, and its parts.",
    "supervision.png": "With the unlabelled rows, and without them.",
}


def column_meanings(headers: Iterable[str]) -> dict[str, str]:
    """For all but the rank and the job, which explain themselves."""
    return {name: _meaning(name) for name in headers if name not in ("rank", "job")}


def _meaning(column: str) -> str:
    if column in _COLUMNS:
        return _COLUMNS[column]
    if column.endswith(" (asked)"):
        return f"{_meaning(column.removesuffix(' (asked)'))}, and in brackets the target"
    if column.startswith("class/"):
        label, _, metric = column.removeprefix("class/").rpartition("/")
        return f"{_meaning(metric)}, with '{label}' as the positive class"
    metric, _, mean = column.rpartition("_")
    if metric in _COLUMNS and mean in _MEANS:
        return f"{_COLUMNS[metric]}, {_MEANS[mean]}"
    return "a metric that the study's config names"


def file_caption(name: str) -> str:
    """A sweep's roc_2.png shows what roc.png does. It is empty for a file that is not listed here."""
    stem, _, suffix = name.rpartition(".")
    kind = "_".join(word for word in stem.split("_") if not word.isdecimal())
    return _FILES.get(f"{kind}.{suffix}", "")


def reading_order(name: str) -> tuple[bool, int, str]:
    """Pictures come before tables. Of each, the confusion is first, and what every job has is last."""
    routine = ["roc", "roc_corner", "pr", "pr_corner", "error_reject", "reliability", "cost_curve"]
    routine += ["decision_curve", "class_metrics"]
    stem, _, suffix = name.rpartition(".")
    place = -2 if stem == "confusion_matrix" else routine.index(stem) if stem in routine else -1
    return suffix != "png", place, stem
