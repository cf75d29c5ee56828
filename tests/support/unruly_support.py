"""A user's module whose learners do all that a learner should not."""

SMALL = ["splitter.folds=2", "metric=minimal", "tracking=none"]
UNRULY = """
import ctypes, faulthandler, os, resource, signal, subprocess, sys, time
from pathlib import Path

import numpy as np
import psutil
from sklearn.naive_bayes import GaussianNB

from prexp.learners import KNN

def mark(name):
    Path(__file__).with_name(name).touch()

def start_child(**options):
    mark(f"child-{subprocess.Popen(['sleep', '600'], stderr=subprocess.DEVNULL, **options).pid}")

class Unruly(GaussianNB):
    def __init__(self, act="behave", priors=None, var_smoothing=1e-9):
        super().__init__(priors=priors, var_smoothing=var_smoothing)
        self.act = act

    def fit(self, X, y):
        match self.act:
            case "sys_exit":
                sys.exit(0)
            case "os_exit":
                os._exit(0)
            case "segfault":
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                faulthandler.disable()
                ctypes.string_at(0)
            case "out_of_memory":
                os.kill(os.getpid(), signal.SIGKILL)
            case "interrupt":
                raise KeyboardInterrupt
            case "print":
                print("chatter", flush=True)
                os.write(1, b"chatter")
            case "sleep":
                mark(f"began-{os.getpid()}")
                time.sleep(600)
            case "hold_the_gil":
                start_child(start_new_session=True)
                ctypes.PyDLL(None).sleep(600)
            case "leave_an_orphan":
                start_child()
                os._exit(1)
            case "count_threads":
                before = psutil.Process().num_threads()
                from lightgbm import LGBMClassifier
                from xgboost import XGBClassifier

                for booster in (LGBMClassifier, XGBClassifier):
                    booster(n_estimators=2).fit(np.tile(X, (50, 1)), np.tile(y, 50))
                assert psutil.Process().num_threads() == before
        return super().fit(X, y)

class Shared(KNN):
    def fit(self, X, y):
        if self.k == 13:
            os._exit(13)
        return super().fit(X, y)

def harmless(truth, decisions):
    return 0.5

def deadly(truth, decisions):
    os._exit(7)
"""


def write_unruly(folder, *acts):
    """Gives the overrides of a small job for each act."""
    (folder / "unruly.py").write_text(UNRULY)
    return ["classifier._target_=unruly.Unruly", f"+classifier.act={','.join(acts)}", *SMALL]
