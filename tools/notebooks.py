"""Execute the notebooks. Run ``python -m tools.notebooks`` to refresh their saved outputs."""

import os
from pathlib import Path

import nbformat
from nbclient import NotebookClient

FOLDER = Path(__file__).parents[1] / "notebooks"
INLINE = {"MPLBACKEND": "module://matplotlib_inline.backend_inline"}  # any other drops the figures


def executed(path):
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(notebook, timeout=120, record_timing=False).execute(env=os.environ | INLINE)
    del notebook.metadata["language_info"]
    return notebook


if __name__ == "__main__":
    for path in sorted(FOLDER.glob("*.ipynb")):
        nbformat.write(executed(path), path)
