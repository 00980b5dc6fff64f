import subprocess
import sys
from pathlib import Path

TAKING_TURNS = """
import pathlib, sys, time
from harness.plugin.timed_turns import turn
name, log = sys.argv[1], open("log", "a", buffering=1)
for step in range(20):
    alone = step % 5 == 4
    with turn(pathlib.Path(), name, alone):
        log.write(f"{name} starts {alone}\\n")
        time.sleep(0.01)
        log.write(f"{name} ends {alone}\\n")
"""


def test_nothing_overlaps_a_timed_turn(world):
    workers = [subprocess.Popen([sys.executable, "-c", TAKING_TURNS, name]) for name in "abc"]
    assert [worker.wait() for worker in workers] == [0, 0, 0]
    working = {}
    for name, event, alone in map(str.split, Path("log").read_text().splitlines()):
        working = (
            working | {name: alone}
            if event == "starts"
            else {n: a for n, a in working.items() if n != name}
        )
        assert len(working) == 1 or "True" not in working.values()
