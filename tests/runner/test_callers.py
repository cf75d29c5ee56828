"""What the Python API does to the program that calls it."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
from operations_support import ok
from unruly_support import SMALL

import prexp

# It has no guard for `__main__`, and has imported no library when it first calls.
SCRIPT = """
import gc, logging, os, random, signal, sys, warnings
import psutil

def state():
    loggers = [logging.root, logging.getLogger("mine")]
    return {
        "logging": [(one.level, list(one.handlers), one.disabled) for one in loggers],
        "muted": logging.root.manager.disable,
        "warnings": (list(warnings.filters), warnings.showwarning),
        "gc": (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)],
        # Importing scikit-learn sets these, to keep two copies of OpenMP from ending the process.
        "environment": {name: value for name, value in os.environ.items() if not name.startswith("KMP_")},
        "path": list(sys.path),
        "random": random.getstate(),
    }

def libraries_state():
    import matplotlib, numpy
    return dict(matplotlib.rcParams.copy()), str(numpy.random.get_state()), numpy.geterr()

print("started")
logging.basicConfig(level=logging.ERROR)
before = state()
import prexp
small = ["splitter.folds=2", "metric=minimal"]
prexp.run(small)
assert state() == before, [name for name, value in state().items() if value != before[name]]

from sklearn.naive_bayes import GaussianNB

class Mine(GaussianNB):
    def fit(self, X, y):
        assert os.getpid() != CALLER
        random.random()
        logging.disable(logging.CRITICAL)
        return super().fit(X, y)

CALLER = os.getpid()
before = state(), libraries_state()
table = prexp.sweep([*small, "classifier._target_=__main__.Mine", "+classifier.var_smoothing=0.1,1"])
assert list(table.status) == ["FINISHED"] * 2
assert (state(), libraries_state()) == before
print(*(child.pid for child in psutil.Process().children(recursive=True)))
"""


def test_a_script_runs_once_is_left_as_it_was_and_takes_its_workers_with_it(study, tmp_path_factory):
    script = tmp_path_factory.mktemp("scripts") / "script.py"
    script.write_text(SCRIPT)
    result = subprocess.run([sys.executable, script], capture_output=True, text=True, timeout=240)
    first, children = ok(result).splitlines()
    assert (first, result.stderr) == ("started", "")
    assert children and not any(psutil.pid_exists(int(pid)) for pid in children.split())


def test_calls_on_four_threads_save_what_they_would_alone(study):
    def files(classifier):
        overrides = [f"classifier={classifier}", "dataset=wine", "workers=1", "cache=false", *SMALL]
        folder = prexp.run(overrides).folder
        return {path.name: path.read_bytes() for path in folder.iterdir() if path.name != "record.json"}

    classifiers = ["knn", "majority", "tree", "lda"]
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(files, classifiers))
    assert together == list(map(files, classifiers))
    assert len({one["confusion_matrix.png"] for one in together}) > 2
