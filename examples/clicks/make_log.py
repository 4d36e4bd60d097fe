"""Writes a made-up click log as four CSV shards: python make_log.py FOLDER"""

import csv
import math
import random
import sys
from pathlib import Path

SITES = ["news", "mail", "games", "météo", "maps, etc.", *(f"blog{i}" for i in range(40))]
ADS = ["shoes", "loans", "travel", "phones", "pizza", "cars"]
TAGS = ["mobile", "night", "weekend", "returning", "abroad", "video"]


def liking(*features: str) -> float:
    """A fixed effect on the odds of a click."""
    return random.Random(" ".join(features)).gauss(0, 1.5)


def visit(rng: random.Random) -> list[str]:
    site = rng.choices(SITES, [1 / (rank + 1) ** 2 for rank in range(len(SITES))])[0]
    ad, tags = rng.choice(ADS), rng.sample(TAGS, rng.randrange(4))
    price = rng.lognormvariate(3, 1)
    logit = liking(ad) - math.log(price / 20) + sum(liking(site, tag) for tag in tags)
    clicked = rng.random() < 1 / (1 + math.exp(-logit))
    return [site, ad, " ".join(tags), f"{price:.2f}", str(int(clicked))]


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    rng = random.Random(1)
    for shard in range(4):
        with open(folder / f"clicks-{shard}.csv", "w", newline="", encoding="utf-8") as file:
            writer = csv.writer(file)
            writer.writerow(["site", "ad", "tags", "price", "click"])
            writer.writerows(visit(rng) for _ in range(2500))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
