"""Compiled loops behind `compact_body`. Maps are flat, and rows of them are given by their starts.

Four target rows meet three source rows in the processor's registers, so counts of rows are
multiples of those.
"""

import numpy as np

from spectrail.compiled import compiled, inner
from spectrail.spectra.arrays import Array

_ZERO, _ONE, _FAR = np.float32(0), np.float32(1), np.float32(20)
#: Of exp's series, highest first.
_TERMS = tuple(np.float32(1 / term) for term in (5040, 720, 120, 24, 6, 2))

Three = tuple[float, float, float]


@compiled(inline="always")
def _dot(weights: Three, x: float, y: float, z: float) -> float:
    return weights[0] * x + weights[1] * y + weights[2] * z


@compiled(inline="always")
def _three(table: Array, row: int, j: int) -> Three:
    return table[row, j], table[row, j + 1], table[row, j + 2]


@inner
def _mix(weights: Array, source: Array, at: Array, target: Array, to: Array, length: int) -> None:
    """Add `weights @` the source's rows to the target's."""
    for i in range(0, len(to), 4):
        a, b, c, d = target[to[i] :], target[to[i + 1] :], target[to[i + 2] :], target[to[i + 3] :]
        for j in range(0, len(at), 3):
            xs, ys, zs = source[at[j] :], source[at[j + 1] :], source[at[j + 2] :]
            wa, wb = _three(weights, i, j), _three(weights, i + 1, j)
            wc, wd = _three(weights, i + 2, j), _three(weights, i + 3, j)
            for n in range(length):
                x, y, z = xs[n], ys[n], zs[n]
                a[n] += _dot(wa, x, y, z)
                b[n] += _dot(wb, x, y, z)
                c[n] += _dot(wc, x, y, z)
                d[n] += _dot(wd, x, y, z)


@inner
def _match(sums: Array, source: Array, at: Array, pulls: Array, to: Array, length: int) -> None:
    """Add the products of the pulls' rows with the source's to `sums`: `_mix`'s gradient."""
    for i in range(0, len(to), 4):
        a, b, c, d = pulls[to[i] :], pulls[to[i + 1] :], pulls[to[i + 2] :], pulls[to[i + 3] :]
        for j in range(0, len(at), 3):
            xs, ys, zs = source[at[j] :], source[at[j + 1] :], source[at[j + 2] :]
            ax = ay = az = bx = by = bz = cx = cy = cz = dx = dy = dz = _ZERO
            for n in range(length):
                x, y, z = xs[n], ys[n], zs[n]
                ax, ay, az = ax + a[n] * x, ay + a[n] * y, az + a[n] * z
                bx, by, bz = bx + b[n] * x, by + b[n] * y, bz + b[n] * z
                cx, cy, cz = cx + c[n] * x, cy + c[n] * y, cz + c[n] * z
                dx, dy, dz = dx + d[n] * x, dy + d[n] * y, dz + d[n] * z
            for index, total in enumerate((ax, ay, az, bx, by, bz, cx, cy, cz, dx, dy, dz)):
                sums[i + index // 3, j + index % 3] += total


@inner
def _activate(maps: Array, bias: Array, inside: Array, slopes: Array) -> None:
    """SiLU in place, and its slope. The library's exp would keep the loop from using vectors."""
    for row in range(len(bias)):
        values, own, level = maps[row * len(inside) :], slopes[row * len(inside) :], bias[row]
        for n in range(len(inside)):
            value = values[n] + level
            small = max(min(value, _FAR), -_FAR) * np.float32(-1 / 16)
            power = (_TERMS[0] * small + _TERMS[1]) * small + _TERMS[2]
            power = ((power * small + _TERMS[3]) * small + _TERMS[4]) * small + _TERMS[5]
            power = (power * small + _ONE) * small + _ONE
            power *= power
            power *= power
            power *= power
            gate = inside[n] / (_ONE + power * power)
            values[n], own[n] = value * gate, gate * (_ONE + value * (_ONE - gate))


@inner
def _pull_through(pulls: Array, slopes: Array, length: int, to_bias: Array) -> None:
    for row in range(len(to_bias)):
        own, slope, total = pulls[row * length :], slopes[row * length :], _ZERO
        for n in range(length):
            own[n] *= slope[n]
            total += own[n]
        to_bias[row] += total


@compiled()
def convolve(
    sources: Array,
    weights: Array,
    bias: Array,
    at: Array,
    to: Array,
    inside: Array,
    maps: Array,
    slopes: Array,
) -> None:
    """Fill each spectrum's `maps` and `slopes`. `at` and `to` have a row for each phase."""
    for row in range(len(sources)):
        own = maps[row]
        for n in range(len(own)):
            own[n] = 0
        for phase in range(len(to)):
            _mix(weights, sources[row], at[phase], own, to[phase], len(inside) // len(to))
        _activate(own, bias, inside, slopes[row])


@compiled()
def pull_back(
    pulls: Array,
    kept: tuple[Array, Array, Array, Array],
    starts: tuple[Array, Array, Array, Array, Array],
    turned: Array,
    length: int,
    gradients: tuple[Array, Array, Array, Array],
) -> None:
    """Add to the `gradients` of both layers. Each row of `pulls` is overwritten after `length`."""
    phases, maps, slopes, last_slopes = kept
    at, to, last_at, last_to, back_at = starts
    to_maps = np.empty(maps.shape[1], np.float32)
    for row in range(len(pulls)):
        own = pulls[row, length:]
        _pull_through(own, last_slopes[row], length, gradients[3])
        _match(gradients[2], maps[row], last_at[0], own, last_to[0], length)
        for n in range(len(to_maps)):
            to_maps[n] = 0
        for phase in range(len(to)):
            _mix(turned[phase], pulls[row], back_at, to_maps, to[phase], length)
        _pull_through(to_maps, slopes[row], len(to) * length, gradients[1])
        for phase in range(len(to)):
            _match(gradients[0], phases[row], at[phase], to_maps, to[phase], length)
