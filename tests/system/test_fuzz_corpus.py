"""Replays the fuzz targets' seeds and past findings, which needs no clang."""

import subprocess

import pytest

from harness.programs import SOURCE, make

CORPUS = SOURCE / "tests/fuzz/corpus"


@pytest.mark.parametrize("target", sorted(folder.name for folder in CORPUS.iterdir()))
def test_no_kept_input_breaks_its_target(target):
    inputs = sorted(map(str, (CORPUS / target).iterdir()))
    done = subprocess.run([make(f"tests/fuzz/{target}"), *inputs], capture_output=True, text=True,
                          errors="replace")
    assert done.returncode == 0, f"at {done.stdout.split()[-1:]}:\n{done.stderr}"
    assert done.stdout.splitlines() == inputs
