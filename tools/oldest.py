"""Print the oldest release of each dependency that pyproject.toml allows, as requirements."""

import tomllib
from pathlib import Path

project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
extras = project["optional-dependencies"]
wanted = [item for name in ("test", "plot", "dask", "sklearn", "test-all") for item in extras[name]]
for requirement in project["dependencies"] + wanted:
    # maketables needs newer releases of the others than regress does.
    if ">=" in requirement and not requirement.startswith("maketables"):
        print(requirement.replace(">=", "=="))
