"""A first run compiles the kernels and later runs load them. Both must round alike."""

import os
import subprocess
import sys

EVERY_REORDERED_SUM = """
import hashlib
import numpy as np
from yeti_db.arrays import correlation
from yeti_db.methods import distance_correlation
from yeti_db.arrays import kernel
from yeti_db.arrays import mcdc

random = np.random.default_rng(0)
values = random.normal(size=(700, 37))
states, tables = random.integers(8, size=(5, 999), dtype=np.uint8), random.normal(size=(5, 8, 70))
for result in (
    correlation.fisher_moments(correlation.unit_profiles(values)),
    distance_correlation(values, random.integers(700, size=(999, 2))),
    kernel.listed_weights(list(states), list(tables), np.zeros(70), mean=True),
    mcdc.mcdc(values[:, :2] + [0, 3]).clusters,
):
    print(hashlib.sha256(np.array(result).tobytes()).hexdigest())
"""


def test_fresh_and_cached_kernels_agree_to_the_bit(tmp_path):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", EVERY_REORDERED_SUM], env=environment).split()

    fresh = run()
    assert list(tmp_path.rglob("*.nbc"))
    assert run() == fresh
