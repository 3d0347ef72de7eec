import os
import subprocess
import sys


def test_a_letter_that_the_terminal_lacks_is_printed_as_an_escape():
    command = [sys.executable, "-m", "pgraph", "init", "café"]
    done = subprocess.run(command, capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"})
    assert (done.returncode, b"caf\\xe9" in done.stdout) == (0, True), done.stderr
