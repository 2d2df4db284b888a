import json
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def cases():
    return ROOT / "test/fixtures/cases"


@pytest.fixture
def balance(tmp_path, monkeypatch):
    """Runs `curvecut balance` in a folder of the test's own, and gives its report."""
    monkeypatch.chdir(tmp_path)

    def run(source, flags, parts=3):
        words = ["node", ROOT / "dist/cli.js", "balance", source, "--parts", str(parts), "--json", *flags.split()]
        done = subprocess.run(words, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    return run
