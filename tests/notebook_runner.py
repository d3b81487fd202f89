"""Running notebooks in a fresh kernel. As a script (`make notebooks`), it stores their outputs."""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from rrbstats.report.files import write_atomically

NOTEBOOKS = Path(__file__).resolve().parents[1] / "notebooks"


def execute(path, data=None):
    """Return the notebook with new outputs. Without `data`, it sees no original runs."""
    notebook = nbformat.read(path, as_version=4)
    with tempfile.TemporaryDirectory() as empty:
        environment = {name: value for name, value in os.environ.items() if name != "MPLBACKEND"}
        client = NotebookClient(
            notebook, timeout=300, record_timing=False, coalesce_streams=True, resources={"metadata": {"path": empty}}
        )
        client.execute(stderr=subprocess.DEVNULL, env=environment | {"RRBSTATS_DATA": str(data or empty)})
    notebook.metadata.language_info = {"name": "python"}
    return notebook


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def texts(notebook):
    """Return what a reader sees, but for pictures, whose bytes vary with matplotlib's version."""
    return [
        "a picture" if "image/png" in data else data.get("text/markdown") or data.get("text/plain") or output.text
        for output in outputs(notebook)
        for data in [output.get("data", {})]
    ]


def refresh(path):
    write_atomically(path, nbformat.writes(execute(path)) + "\n")
    return path.name


if __name__ == "__main__":
    with ProcessPoolExecutor() as workers:
        for name in workers.map(refresh, list(map(Path, sys.argv[1:])) or sorted(NOTEBOOKS.glob("*.ipynb"))):
            print(name)
