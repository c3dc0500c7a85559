"""The values that one expression of a formula takes."""

import regress as rg


def column(expression, data, **env):
    return rg.model_matrix(f"~ {expression}", data, env=env).iloc[:, 1].tolist()
