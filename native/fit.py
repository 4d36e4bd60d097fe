"""Prints the coefficients in kernels/math.h and kernels/activate.h, highest power first."""

import math
from collections.abc import Callable

import numpy as np

Function = Callable[[float], float]


def fit(name: str, f: Function, weight: Function, low: float, high: float, degree: int) -> None:
    """Minimises the largest weighted error, by Lawson's reweighted least squares."""
    x = (low + high) / 2 + (high - low) / 2 * np.cos(np.pi * (np.arange(600) + 0.5) / 600)
    scale = np.array([weight(point) for point in x])
    wanted = np.array([f(point) for point in x]) * scale
    powers = np.vander(x, degree + 1) * scale[:, None]
    norms = np.linalg.norm(powers, axis=0)
    share = np.ones_like(x)
    for _ in range(200):
        root = np.sqrt(share)
        terms = np.linalg.lstsq(powers / norms * root[:, None], wanted * root)[0] / norms
        error = np.abs(powers @ terms - wanted)
        share *= error / (share @ error)
    print(f"{name}, error {error.max():.1e}:", ", ".join(f"{term:.9g}F" for term in terms))


def scaled_erfc(t: float) -> float:
    a = 2 / t - 2
    return math.erfc(a) * math.exp(a * a) / t


def normal_tail(a: float) -> float:
    return math.erfc(a / math.sqrt(2)) / 2


def main() -> None:
    half = math.log(2) / 2
    fit("expm1", lambda r: (math.expm1(r) - r) / r**2, abs, -half, half, 4)
    fit("exp2", lambda r: (2**r - 1) / r, lambda r: abs(r) / 2**r, -0.5, 0.5, 4)
    fit("erf", lambda s: math.erf(s**0.5) / s**0.5 - 1, lambda _: 1, 0, 1, 6)
    fit("erfc", scaled_erfc, lambda t: 1 / scaled_erfc(t), 2 / 12.1, 1, 9)
    fit(
        "normal tail",
        lambda a: (math.log2(normal_tail(a)) + 1) / a,
        lambda a: a * normal_tail(a) ** 0.3,
        0,
        7,
        9,
    )


if __name__ == "__main__":
    main()
