import subprocess
import sys
from pathlib import Path


def test_a_run_of_no_tests_fails_in_a_way_that_colcon_notices():
    command = [sys.executable, "-m", "pytest", __file__, "-k", "no_such_test"]
    run = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert run.returncode == 1 and "No test ran" in run.stdout
