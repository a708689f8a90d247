"""`pti_rs.profile`, in a process that started Level Zero before it loaded pti-rs."""

import contextlib
import ctypes
import gc
import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
import warnings
from pathlib import Path
from unittest import mock

import pti_rs
import resources
from support import kernels, leftovers, open_gpu, rows


def signal_settings():
    lines = Path("/proc/self/status").read_text().splitlines()
    masks = [int(line.split()[1], 16) for line in lines if line.startswith(("SigIgn", "SigCgt"))]
    # The higher ones are the C library's, which it takes with the first thread.
    return [mask % (1 << 31) for mask in masks]


gpu = open_gpu()
IS_LINUX = sys.platform == "linux"
SIGNAL_SETTINGS = signal_settings() if IS_LINUX else None
linux_only = unittest.skipUnless(IS_LINUX, "it needs signals, fork, stacks or /proc")


def report(*arguments):
    command = [pti_rs.prefix() / "bin/pti-trace", "report", *arguments]
    return subprocess.check_output(command, encoding="utf-8", stderr=subprocess.DEVNULL)


class Profiles(unittest.TestCase):
    def setUp(self):
        warnings.simplefilter("error", RuntimeWarning)

    def tearDown(self):
        gc.collect()
        self.assertEqual(leftovers(), [])

    def test_only_the_block_is_recorded(self):
        gpu.scramble(1)
        with pti_rs.profile() as p:
            gpu.increment(3)
            gpu.fill(512)
        gpu.scramble(1)
        self.assertEqual(kernels(p), {"Increment": 3})
        self.assertEqual([row["bytes"] for row in rows(p, "fill")], ["512"])
        self.assertEqual(p.unfinished, 0)

    def test_the_summary_and_the_files_are_those_of_the_command_line(self):
        with pti_rs.profile() as p:
            gpu.increment(2)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            capture = folder / "100%p.pticap"
            p.save(capture)
            self.assertIn("2 kernels", str(p.summary()))
            self.assertEqual(f"{p.summary()}\n", report(capture))
            self.assertEqual(f"{p.summary(all=True)}\n", report(capture, "--all"))
            self.assertEqual(f"{p.summary('shapes')}\n", report(capture, "--table=shapes"))
            for extension in ("pftrace", "json", "csv"):
                ours, theirs = folder / f"a.{extension}", folder / f"b.{extension}"
                p.save(str(ours))
                report(capture, "-o", theirs)
                self.assertEqual(ours.read_bytes(), theirs.read_bytes())
            self.assertTrue(json.loads((folder / "a.json").read_text()))
            self.assertRaisesRegex(RuntimeError, "pftrace", p.save, folder / "a.txt")
            self.assertRaisesRegex(RuntimeError, "absent", p.save, folder / "absent/a.csv")
            self.assertRaisesRegex(ValueError, "kernels", p.summary, "absent")

    def test_the_summary_prints_in_any_encoding(self):
        with pti_rs.profile() as p:
            for name in ("5 µs 核 🙂", "long" * 100):
                with pti_rs.range(name):
                    gpu.increment(1)
        summary = p.summary()
        for encoding, name, cut in [
            ("utf-8", "5 µs 核 🙂", "…"),
            ("gbk", r"5 us 核 \U0001f642", "…"),
            ("cp932", r"5 us 核 \U0001f642", "…"),
            ("cp437", r"5 µs \u6838 \U0001f642", "~"),
            ("ascii", r"5 us \u6838 \U0001f642", "~"),
        ]:
            with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), encoding)) as output:
                print(summary)
            output.seek(0)
            text = output.read()
            self.assertIn(name, text)
            self.assertIn(cut, text)

    @linux_only
    def test_the_agent_stands_in_for_nothing(self):
        with pti_rs.profile():
            self.assertEqual(signal_settings(), SIGNAL_SETTINGS)
            self.assertFalse(hasattr(ctypes.CDLL(None), "ptixClientOpen"))

    def test_profiles_nest_and_overlap(self):
        first = pti_rs.profile().start()
        gpu.increment(1)
        with pti_rs.profile() as second:
            gpu.increment(2)
            with pti_rs.profile(views="kernels") as third:
                gpu.increment(4)
            first.stop()
            gpu.increment(8)
        counts = [kernels(it)["Increment"] for it in (first, second, third)]
        self.assertEqual(counts, [7, 14, 4])
        calls = {row["name"] for row in rows(first, "driver")}
        self.assertEqual(calls, {"zeCommandListAppendLaunchKernel"})

    def test_every_thread_is_recorded_and_any_can_stop(self):
        p = pti_rs.profile().start()
        thread = threading.Thread(target=lambda: (gpu.increment(2), p.stop()))
        thread.start()
        thread.join()
        self.assertEqual([row["thread"] for row in rows(p, "kernel")], [str(thread.native_id)] * 2)

    def test_leaving_waits_for_nothing_and_counts_what_is_unfinished(self):
        # More often than the library has clients.
        for _ in range(10):
            with pti_rs.profile(views="kernels") as p:
                gpu.scramble(1)
                gpu.hold(3)
            gpu.release()
            self.assertEqual(p.unfinished, 3)
        self.assertEqual(kernels(p), {"Scramble": 1})
        self.assertRegex(str(p.summary()), "3 records lost")

    def test_an_exception_passes_and_the_records_stay(self):
        with self.assertRaises(KeyboardInterrupt), pti_rs.profile() as p:
            gpu.increment(1)
            raise KeyboardInterrupt
        gpu.increment(1)
        self.assertEqual(kernels(p), {"Increment": 1})

    @linux_only
    def test_a_forked_child_leaves_the_profile_to_its_parent(self):
        warnings.simplefilter("ignore", DeprecationWarning)
        with pti_rs.profile() as p:
            gpu.increment(1)
            if (child := os.fork()) == 0:
                status = 1
                try:
                    with pti_rs.range("child"):
                        p.stop()
                    self.assertRaisesRegex(RuntimeError, "forked", p.summary)
                    self.assertRaisesRegex(RuntimeError, "forked", pti_rs.profile().start)
                    p.close()
                    status = 0
                finally:
                    os._exit(status)
            self.assertEqual(os.waitpid(child, 0)[1], 0)
            gpu.increment(2)
        self.assertEqual(kernels(p), {"Increment": 3})

    def test_views_and_filters_choose_the_records(self):
        for options, expected, has_calls in [
            ({"kernel": "cram"}, {"Scramble": 1}, True),
            ({"kernel": ["cram", "Inc"], "exclude_kernel": ["ble"]}, {"Increment": 1}, True),
            ({"kernel": "--help"}, {}, True),
            ({"views": iter(["kernels", "memory"])}, {"Increment": 1, "Scramble": 1}, False),
            ({"views": "driver, sync"}, {}, True),
        ]:
            with self.subTest(options):
                with pti_rs.profile(**options) as p:
                    gpu.increment(1)
                    gpu.scramble(1)
                self.assertEqual(kernels(p), expected)
                self.assertEqual(bool(rows(p, "driver")), has_calls)

    def test_a_second_save_replaces_the_capture(self):
        with tempfile.TemporaryDirectory() as folder:
            for count in (2, 3):
                with pti_rs.profile() as p:
                    gpu.increment(count)
                p.save(capture := Path(folder, "a.pticap"))
                self.assertIn(f"{count} kernels", report(capture))
            self.assertEqual(list(Path(folder).iterdir()), [capture])

    @linux_only
    def test_failures_are_raised_though_the_program_ignores_its_children(self):
        self.addCleanup(
            signal.signal, signal.SIGCHLD, signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        )
        with pti_rs.profile() as p:
            gpu.increment(1)
        with tempfile.TemporaryDirectory() as folder, self.assertRaises(RuntimeError):
            p.save(Path(folder, "absent", "a.csv"))
        with self.assertRaises(ValueError), pti_rs.profile(views="kernal"):
            pass

    @linux_only
    def test_stacks_have_the_python_line_and_the_native_names(self):
        for _ in range(2):
            with pti_rs.profile(stacks=True) as p:
                line = sys._getframe().f_lineno + 1
                gpu.native_caller()
            [row] = rows(p, "fill")
            self.assertIn(f"profiles.py:{line}", row["stack"])
            with tempfile.TemporaryDirectory() as folder:
                p.save(capture := Path(folder, "a.pticap"))
                self.assertEqual(capture.read_bytes().count(b"native_caller"), 1)
        with pti_rs.profile(stacks=True), pti_rs.profile(stacks=True) as second:
            gpu.increment(1)
        self.assertIn("There are no stacks", str(second.summary()))

    def test_a_wrong_option_is_refused_before_the_start(self):
        for options, error, text in [
            ({"views": "kernal"}, ValueError, "possible values: kernels"),
            ({"kernel": ""}, ValueError, "one line of text"),
            ({"kernel": [1]}, TypeError, "kernel takes a string"),
            ({"kernel": True}, ValueError, "--kernel"),
            ({"metrics": "Absent"}, ValueError, "choose from: ComputeBasic"),
            ({"metrics": "ComputeBasic", "metrics_interval": 10}, ValueError, "write 10ms"),
            ({"stalls": True, "views": "memory"}, ValueError, "add `kernels`"),
        ]:
            with self.subTest(options), self.assertRaisesRegex(error, text) as raised:
                pti_rs.profile(**options)
            self.assertNotIn("--help", str(raised.exception))

    def test_counters_are_recorded_by_one_profile_after_another(self):
        for _ in range(2):
            with pti_rs.profile(metrics="ComputeBasic", metrics_interval=1e-4) as p:
                gpu.scramble(20)
                threading.Event().wait(0.02)
            self.assertTrue(rows(p, "counter"))
            with pti_rs.profile(kernel_metrics="ComputeBasic") as p:
                gpu.scramble(2)
            self.assertIn("Scramble", str(p.summary("counters")))

    def test_a_call_at_the_wrong_time_says_what_to_do(self):
        p = pti_rs.profile()
        self.assertRaisesRegex(RuntimeError, "not been started", p.stop)
        self.assertRaisesRegex(RuntimeError, "not been started", p.summary)
        with p:
            self.assertRaisesRegex(RuntimeError, "still recording", p.summary)
        p.stop()
        self.assertRaisesRegex(RuntimeError, "only once", p.start)
        with mock.patch.dict(sys.modules, pandas=None):
            self.assertRaisesRegex(ImportError, "pip install pandas", p.to_pandas)
        summary = p.summary()
        p.close()
        self.assertEqual(leftovers(), [])
        self.assertRaisesRegex(RuntimeError, "closed", p.summary)
        self.assertIn("No kernel, copy or fill was recorded", str(summary))
        self.assertIsNone(summary._repr_html_())

    def test_profiles_that_are_dropped_while_they_run_give_up_their_clients(self):
        running = []
        with self.assertRaisesRegex(RuntimeError, "7 clients are open"):
            while True:
                running.append(pti_rs.profile().start())
        self.assertEqual(len(leftovers()), 7)
        running.clear()
        self.test_only_the_block_is_recorded()

    def test_many_in_a_row_keep_memory_threads_and_files_flat(self):
        def resources_after(count):
            for _ in range(count):
                with pti_rs.profile(), pti_rs.range("step"):
                    gpu.increment(5)
            return resources.held()

        (before, *handles), (after, *handles_after) = resources_after(30), resources_after(200)
        self.assertTrue(before and all(handles))
        self.assertEqual(handles_after, handles)
        self.assertLess(after - before, 1 << 20)


if __name__ == "__main__":
    unittest.main()
