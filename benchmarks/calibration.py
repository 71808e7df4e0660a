"""How often `compare` cries wolf on real runs, and how often it sees a real change."""

import numpy as np

from benchmarks.harness import LESSONS, perceptlab, scratch_lab, show, timed
from benchmarks.training import FASHION
from perceptlab.lab.layout import Lab
from perceptlab.lab.revisions import Workspace
from perceptlab.results.statistics import ALPHA, difference

DRAWS = 4000
CHANGES = {
    "epochs: 2": {"epochs": 2},
    "epochs: 3": {"epochs": 3},
    "schedule: linear": {"schedule": "linear"},
}


def calibration() -> None:
    """Draws two disjoint sets of five seeds from a pool of runs, and resamples the test set."""
    base, rng = LESSONS["runs"]["mlp_scratch"], np.random.default_rng(0)
    runs = {"same": base | {"seeds": list(range(40))}}
    for at, change in enumerate(CHANGES.values(), 1):
        runs[f"changed{at}"] = base | change | {"seeds": list(range(100 * at, 100 * at + 12))}
    with scratch_lab(datasets=FASHION, runs=runs, figures={}) as lab:
        timed(perceptlab("repro"), lab)
        same, *changed = (
            credit(Workspace(Lab(lab)).result(run), "test", "accuracy") for run in runs
        )
    rows = []
    for name, pool in {
        "nothing but the seeds": same,
        **dict(zip(CHANGES, changed, strict=True)),
    }.items():
        alarms = 0
        for _ in range(DRAWS):
            seeds, examples = (
                rng.permutation(len(same)),
                rng.integers(same.shape[1], size=same.shape[1]),
            )
            after = same[seeds[5:10]] if pool is same else pool[rng.permutation(len(pool))[:5]]
            # Resampling the examples on top of real seed noise overstates chance a little.
            alarms += difference(same[seeds[:5]][:, examples], after[:, examples]).p_value < ALPHA
        spread = f"{100 * pool.mean(1).std(ddof=1):.2f}"
        rows.append(
            [
                name,
                str(len(pool)),
                spread,
                f"{100 * (pool.mean() - same.mean()):+.2f}",
                f"{alarms / DRAWS:.1%}",
            ]
        )
    header = [
        "change to `mlp_scratch`",
        "runs in the pool",
        "seed spread",
        "difference",
        "`better` or `worse`",
    ]
    show(f"Verdicts on {DRAWS:,} draws of five seeds a side", header, rows)
