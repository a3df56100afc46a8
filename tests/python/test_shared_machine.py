import multiprocessing
import os

import numpy as np
import pytest
from growmlp import GrowMLPRegressor
from threadpoolctl import threadpool_limits


def predictions(**settings):
    """From a fit with enough members to keep several threads busy."""
    X = np.random.default_rng(0).normal(size=(200, 2))
    options = {"method": "iro", "method_options": {"lineages": 4}, "max_units": 3}
    model = GrowMLPRegressor(random_state=0, **options, **settings)
    return model.fit(X, np.sin(X[:, 0]) * X[:, 1]).predict(X).tolist()


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_child_can_fit_after_a_threaded_fit():
    expected = predictions(n_threads=2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(predictions, kwds={"n_threads": 2}).get(timeout=120) == expected


def helpers_started(**settings):
    with threadpool_limits(1, user_api="openmp"):
        before = set(os.listdir("/proc/self/task"))
        predictions(**settings)
        return len(set(os.listdir("/proc/self/task")) - before)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threadpoolctl_sets_the_default_thread_count():
    # A forked child has no helpers yet.
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(helpers_started) == 0
        assert pool.apply(helpers_started, kwds={"n_threads": 2}) == 1
