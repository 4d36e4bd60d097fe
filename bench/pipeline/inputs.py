"""The files that the pipelines read."""

import random
import shutil
from pathlib import Path

CLICK_ROWS = 100_000
HEADER = "clicked,user,item,hour,price,rating,dwell,score,site,device,country,query\n"


def click_row(rng: random.Random) -> str:
    def word() -> str:
        return f"{rng.getrandbits(32):08x}"

    counts = [rng.randrange(2), rng.randrange(10**7), rng.randrange(10**5), rng.randrange(24)]
    reals = f"{rng.uniform(0, 500):.2f},{rng.uniform(1, 5):.1f},{rng.expovariate(0.1):.3f}"
    query = " ".join(word() for _ in range(rng.randint(1, 4)))
    if rng.random() < 0.1:
        query = f'"{query}, {word()}"'
    labels = f"{word()},{rng.choice(['phone', 'desktop', 'tablet'])},{word()[:2]}"
    return f"{','.join(map(str, counts))},{reals},{rng.gauss(0, 1):.6f},{labels},{query}\n"


def write_inputs(folder: Path, headers: Path, copies: int = 1) -> None:
    """Some of TensorFlow's C++ headers in `text`, and a made-up click log, `copies` times over."""
    if not (folder / "text").exists():
        (folder / "text").mkdir(parents=True)
        for path in headers.glob("*.h"):
            for copy in range(copies):
                shutil.copy(path, folder / "text" / f"{path.stem}{'_' * copy}.h")
    if not (folder / "clicks.csv").exists():
        rng = random.Random(1)
        rows = "".join(click_row(rng) for _ in range(CLICK_ROWS))
        (folder / "clicks.csv").write_text(HEADER + rows * copies)
