import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def cases():
    return ROOT / "test/fixtures/cases"


def run_balance(source, flags, parts):
    sources = source if isinstance(source, list) else [source]
    words = ["node", ROOT / "dist/cli.js", "balance", *sources, "--parts", str(parts), "--json"]
    return subprocess.run(words + flags.split(), capture_output=True, text=True, check=False)


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def balance():
    """Runs `curvecut balance`, and gives its report."""

    def run(source, flags, parts=3):
        done = run_balance(source, flags, parts)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run


@pytest.fixture
def refusal():
    """Runs `curvecut balance`, which must fail, and gives its message."""

    def run(source, flags=""):
        done = run_balance(source, flags, 2)
        assert done.returncode != 0
        return done.stdout + done.stderr

    return run
