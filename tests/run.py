"""Runs unit-test programs and integration modules, several at a time. scripts/test builds and calls it.

usage: run.py BUILD [NAME...]
"""

import collections
import concurrent.futures
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
INTEGRATION = ROOT / "tests/integration"
sys.path.insert(0, str(INTEGRATION))

from harness import environment

TIMEOUT_SECONDS = 900
TIMED_OUT = 124


def summary(counts: collections.Counter) -> str:
    return f"{counts['passed']} passed, {counts['failed']} failed, {counts['skipped']} skipped"


def run_module_here(name: str, counts_file: str) -> None:
    result = unittest.TextTestRunner().run(unittest.defaultTestLoader.loadTestsFromName(name))
    # A test fails once, however many of its subTests do. A skipped subTest leaves the rest of its test passed.
    failed = {getattr(test, "test_case", test) for test, _ in result.failures + result.errors}
    failed.update(result.unexpectedSuccesses)
    skipped = [test for test, _ in result.skipped + result.expectedFailures]
    not_passed = {test for test in (*failed, *skipped)
                  if isinstance(test, unittest.TestCase) and not hasattr(test, "test_case")}
    counts = {"passed": result.testsRun - len(not_passed), "failed": len(failed), "skipped": len(skipped)}
    Path(counts_file).write_text(json.dumps(counts))


def execute(command: list, build: Path) -> tuple[int, str]:
    # timeout(1) ends the whole process group, and so any server that a stuck test started.
    result = subprocess.run(["timeout", str(TIMEOUT_SECONDS), *command], cwd=ROOT, stdin=subprocess.DEVNULL,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace",
                            env=environment(GPULEDGER=build / "gpuledger"))
    return result.returncode, result.stdout + ("timed out\n" if result.returncode == TIMED_OUT else "")


def run_suite(source: Path, build: Path) -> tuple[collections.Counter, str, float]:
    began = time.monotonic()
    if source.suffix == ".py":
        with tempfile.NamedTemporaryFile("r") as counts_file:
            status, output = execute([sys.executable, __file__, "--module", source.stem, counts_file.name], build)
            counts = collections.Counter(json.loads(counts_file.read() or "{}"))
    else:
        status, output = execute([build / source.relative_to(ROOT).with_suffix("")], build)
        counts = collections.Counter({outcome: len(set(re.findall(rf"^\[ +{mark} +\] (\D.*)", output, re.M)))
                                      for outcome, mark in (("passed", "OK"), ("failed", "FAILED"),
                                                            ("skipped", "SKIPPED"))})
    # A crash, a leak reported at exit, or a file that holds no test.
    if not counts["failed"] and (status != 0 or not counts.total()):
        counts["failed"] = 1
    return counts, output, time.monotonic() - began


def choose(names: list[str]) -> list[Path]:
    # The long modules go first, so that no core is idle at the end.
    sources = sorted(INTEGRATION.glob("test_*.py"), key=os.path.getsize, reverse=True)
    sources += sorted(ROOT.glob("tests/*/test_*.c"))
    wanted = {"test_" + Path(name).stem.removeprefix("test_") for name in names}
    unknown = wanted - {source.stem for source in sources}
    if unknown:
        sys.exit(f"no such test: {', '.join(sorted(unknown))}\n"
                 f"hint: the names are {', '.join(sorted({source.stem.removeprefix('test_') for source in sources}))}")
    return [source for source in sources if not wanted or source.stem in wanted]


def main(build: Path, names: list[str]) -> int:
    total = collections.Counter()
    # One more than there are cores, since a test often waits for a daemon or the disk.
    with concurrent.futures.ThreadPoolExecutor(len(os.sched_getaffinity(0)) + 1) as pool:
        running = {pool.submit(run_suite, source, build): source for source in choose(names)}
        try:
            for future in concurrent.futures.as_completed(running):
                counts, output, seconds = future.result()
                total += counts
                if counts["failed"]:
                    print(output)
                print(f"{'FAIL' if counts['failed'] else 'ok':4} {seconds:6.1f} s  "
                      f"{running[future].relative_to(ROOT)} ({summary(counts)})", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)
    print(summary(total))
    return 1 if total["failed"] else 0


if __name__ == "__main__":
    if sys.argv[1] == "--module":
        run_module_here(*sys.argv[2:])
    else:
        sys.exit(main(ROOT / sys.argv[1], sys.argv[2:]))
