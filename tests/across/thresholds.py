"""The sizes at which the package changes its method, and values that put small data past them."""

from contextlib import ExitStack, contextmanager
from unittest.mock import patch

# Those in one entry are moved together, since one alone would change nothing.
THRESHOLDS = {
    "cross-products": {"linalg.solve._SMALL_CELLS": 0},
    "panels of Cholesky": {"linalg.solve._SMALL_CELLS": 0, "linalg.cholesky._PANEL": 3},
    "blocks": {
        "linalg.blocks.BLOCK_CELLS": 1,
        "linalg.blocks.FEWEST_BLOCK_ROWS": 17,
        "linalg.blocks.KEPT_CELLS": 0,
        "linalg.arrays._SQUARE": 0,
        "data.column._BASIS_ROWS": 16,
    },
    "a shift from a sample": {"linalg.blocks._SAMPLE_ROWS": 8},
    "threads": {
        "linalg.threads.FEWEST_ROWS": 10,
        "linalg.threads._ROWS_PER_COLUMN": 1,
        "linalg.threads._FEWEST_CELLS": 1,
    },
    "wide terms": {"design.matrix.WIDE_CELLS": 0, "design.layout.WIDE_COLUMNS": 2},
    "a look at a few rows": {"design.solving._MANY_ROWS": 40, "design.solving._FEW_ROWS": 40},
    "lazy bases": {"data.column.KEPT_BASIS_CELLS": 0},
    "splines by a grid": {
        "transforms.smooths.basis._FEW_ROWS": 0,
        "transforms.smooths.basis._CHUNK_CELLS": 3000,
    },
    "sparse sums": {"linalg.groups._FEW_ROWS": 0},
    "sparse tables": {"linalg.sweep._FEW_CELLS": 0, "linalg.sweep._CELLS_PER_ROW": 0},
    "iterated effects": {"linalg.dummies._FEW_LEVELS": 0},
    "factored effects": {"linalg.dummies._FEW_LEVELS": 0, "linalg.dummies._FEW_STEPS": 1},
    "unformed complements": {"linalg.dummies._FEW_ENTRIES": -(10**9)},
    "pruning by lists": {"design.pruning._SCANS": 0},
    "nesting in the first rows": {"estimators.membership._FIRST_ROWS": 5},
    "sandwiches of raw columns": {"inference.sandwich._FEW_ROWS": 0},
    "batches of resamples": {
        "linalg.resampling.BATCH_CELLS": 1,
        "inference.bootstrap.BATCH_CELLS": 1,
        "inference.bootstrap._LEAST_BATCH": 2,
    },
    "batches of pairs": {"margins.comparisons._BATCH_NUMBERS": 1},
    "pairs from a covariance": {"margins.comparisons._MANY_CELLS": 0},
    "screens for nesting": {"design.nesting._SCREENS": (4, 16)},
    "probes of dependence": {"linalg.dependence._FEW_LEVELS": 0},
    "a start from a sample": {
        "estimators.glm.iteration.LARGE": 0,
        "estimators.additive.smoothness.LARGE": 0,
        "estimators.glm.iteration._SHARE": 5,
        "estimators.glm.iteration._ROWS_PER_COLUMN": 1,
    },
    "candidates one by one": {"selection.candidates._FEW_COLUMNS": 0},
    "sealed data": {
        "data.dataset.MOST_COPIED_CELLS": 0,
        "data.dataset._SHORT": 0,
        "data.readers.MOST_COPIED_CELLS": 0,
        "data.readers._TINY_CELLS": 0,
        "data.checksums._CACHED_ROWS": 16,
    },
    "long passes of a path": {"estimators.penalized.path._SHORT_PASS": 0},
    "batches of a path": {
        "estimators.penalized.penalty._CELLS": 100,
        "estimators.penalized.blocks._CELLS": 1,
        "estimators.penalized.newton._MOST_CELLS": 3000,
        "linalg.active_set._CELLS": 200,
        "linalg.active_set._FEWEST_ADDED": 1,
        "linalg.quadratics._FEW_CELLS": 0,
        "linalg.homotopy._DELAYED": 2,
    },
}


@contextmanager
def lowered(names):
    """Treat small data as large, in the ways named. A constant that has gone is an error."""
    with ExitStack() as stack:
        for name in names:
            for constant, value in THRESHOLDS[name].items():
                stack.enter_context(patch(f"regress.{constant}", value))
        yield
