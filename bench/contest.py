"""Runs contenders in alternation, checks that they agree, and compares their medians."""

import math
import signal
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

Ask = Callable[[int], tuple[float, float]]


@dataclass
class Contender:
    name: str
    command: list[str]
    # How many times this contender's speed tfops should have, if there is a target.
    target: float | None = None
    # Repetitions in a round, where they differ from the contest's.
    count: int | None = None


@dataclass
class Contest:
    key: str
    title: str
    count: int
    contenders: list[Contender]  # tfops first
    # Many short rounds, because a shared machine changes speed from one second to the next.
    rounds: int = 61
    # Each round runs the whole command, which then does not speak as worker.h says.
    whole_process: bool = False
    # The checksum counts the repetitions, so it is compared after dividing by them.
    counts_work: bool = False
    # How many of the first contenders are forms of tfops. Each is compared with all the others.
    forms: int = 1
    # A process is stopped between its turns, so its threads may spin as long as they like.
    stops_idle: bool = False


@dataclass
class Row:
    work: str
    peer: str
    ours: float
    theirs: float
    target: float | None
    # The lower and upper quartiles of the speeds in single rounds.
    spread: tuple[float, float]

    @property
    def speed(self) -> float:
        return self.theirs / self.ours


@contextmanager
def worker(command: list[str], contest: Contest) -> Iterator[Ask]:
    def run_whole(_: int) -> tuple[float, float]:
        start = time.perf_counter()
        subprocess.run(command, check=True)
        return time.perf_counter() - start, 0

    if contest.whole_process:
        yield run_whole
        return
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:

        def ask(count: int) -> tuple[float, float]:
            assert process.stdin and process.stdout
            process.send_signal(signal.SIGCONT)
            print(count, file=process.stdin, flush=True)
            answer = process.stdout.readline().split()
            if len(answer) != 2:
                raise SystemExit(f"{' '.join(command)} failed")
            if contest.stops_idle:
                process.send_signal(signal.SIGSTOP)
            else:
                time.sleep(0.05)  # lets spinning threads go to sleep
            return float(answer[0]), float(answer[1])

        try:
            yield ask
        finally:
            process.send_signal(signal.SIGCONT)


def compare(work: str, peer: Contender, ours: list[float], theirs: list[float]) -> Row:
    speeds = [b / a for a, b in zip(ours, theirs, strict=True)]
    low, _, high = statistics.quantiles(speeds, method="inclusive")
    medians = statistics.median(ours), statistics.median(theirs)
    return Row(work, peer.name, *medians, peer.target, (low, high))


def hold(contest: Contest) -> list[Row]:
    """Gives each contender one round to warm up, then `rounds` that count."""
    times: list[list[float]] = [[] for _ in contest.contenders]
    with ExitStack() as stack:
        asks = [stack.enter_context(worker(each.command, contest)) for each in contest.contenders]
        for _ in range(contest.rounds + 1):
            sums = []
            for contender, ask, samples in zip(contest.contenders, asks, times, strict=True):
                count = contender.count or contest.count
                seconds, checksum = ask(count)
                samples.append(seconds / count)
                sums.append(checksum / count if contest.counts_work else checksum)
            if not all(math.isclose(value, sums[0], rel_tol=1e-3) for value in sums):
                raise SystemExit(f"{contest.title}: the results differ: {sums}")
    counted = [(each, samples[1:]) for each, samples in zip(contest.contenders, times, strict=True)]
    rows = []
    for form, ours in counted[: contest.forms]:
        work = contest.title if form.name == "tfops" else f"{contest.title}, {form.name}"
        rows += [compare(work, peer, ours, theirs) for peer, theirs in counted[contest.forms :]]
    return rows
