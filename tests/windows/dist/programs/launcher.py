"""The `pti-trace.exe` that pip has put beside this Python."""

import subprocess
import sys
import unittest
from pathlib import Path
from subprocess import DEVNULL, PIPE

LAUNCHER = Path(sys.executable).with_name("pti-trace.exe")
# Not the environment's own, which is one more launcher with a job of its own.
PYTHON = sys._base_executable


def start(script):
    command = [LAUNCHER, "run", PYTHON, "-uc", script]
    return subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, text=True)


class Launcher(unittest.TestCase):
    def test_the_command_gets_its_line_as_it_was_written(self):
        script = (
            "import ctypes; line = ctypes.windll.kernel32.GetCommandLineW; "
            "line.restype = ctypes.c_wchar_p; print(ascii(line()))"
        )
        tail = f'-c "{script}" "hi" "a&b"  /D:"a b" "" ü日\t\\" "C:\\d e\\" "open'
        line = f'"{LAUNCHER}"  run "{PYTHON}" {tail}'
        said = subprocess.check_output(line, stderr=DEVNULL, text=True)
        self.assertIn(f" {ascii(tail)[1:]}\n", said)

    def test_no_arguments_are_passed_as_none(self):
        real = Path(sys.prefix, "Lib/site-packages/pti_rs/bin/pti-trace.exe")
        ours, its = (
            subprocess.run([it], capture_output=True, check=False) for it in (LAUNCHER, real)
        )
        self.assertEqual((ours.stdout, ours.stderr), (its.stdout, its.stderr))

    def test_the_whole_exit_status_is_passed_on(self):
        with start("import ctypes; ctypes.windll.kernel32.ExitProcess(-1073741819)") as launcher:
            self.assertEqual(launcher.wait(), 0xC0000005)

    def test_killing_it_kills_the_command(self):
        with start("import time; print('ready'); time.sleep(60); print('survived')") as launcher:
            self.assertEqual(launcher.stdout.readline(), "ready\n")
            launcher.kill()
            self.assertEqual(launcher.stdout.read(), "")

    def test_what_the_command_leaves_running_runs_on(self):
        child = [PYTHON, "-c", "print(input())"]
        with start(f"import subprocess; subprocess.Popen({child}, close_fds=False)") as launcher:
            self.assertEqual(launcher.wait(), 0)
            self.assertEqual(launcher.communicate("alive\n")[0], "alive\n")


if __name__ == "__main__":
    unittest.main()
