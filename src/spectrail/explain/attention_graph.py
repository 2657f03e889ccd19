"""Structured attention graphs: small sets of patches that suffice, and what each patch adds.

Shitole et al., NeurIPS 2021. A patch is a tile of a matrix or a band of a spectrum.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from spectrail.spectra.arrays import Array

Patches = frozenset[int]
#: From (sets, patches), true where a patch is kept, to each set's confidence from 0 to 1.
Confidence = Callable[[Array], Array]

#: A set suffices if it keeps this share of the whole spectrum's confidence.
SUFFICIENT = 0.9
#: Below this share of it, a node is not taken further apart.
_HOPELESS = 0.4
_BEAM, _MOST_ROOTS = 4, 3


@dataclass(frozen=True)
class AttentionGraph:
    """`levels[0]` holds minimal sufficient sets. Each of the `edges` takes one patch away."""

    whole: float
    levels: list[list[Patches]]
    edges: list[tuple[Patches, Patches]]
    confidence: dict[Patches, float]


def attention_graph(
    confidence: Confidence, patches: int, depth: int = 2, children: int = 2
) -> AttentionGraph:
    """Under each node stand the `children` whose lost patch costs the most."""
    known: dict[Patches, float] = {}

    def ranked(sets: Sequence[Patches]) -> list[Patches]:
        """The most confident first."""
        sets = list(dict.fromkeys(sets))
        if new := [each for each in sets if each not in known]:
            kept = np.array([[patch in each for patch in range(patches)] for each in new])
            known.update(zip(new, confidence(kept).tolist(), strict=True))
        return sorted(sets, key=lambda each: -known[each])

    def without_one(node: Patches) -> list[Patches]:
        return ranked([node - {patch} for patch in sorted(node)])

    def minimal(node: Patches) -> Patches:
        while node and known[best := without_one(node)[0]] >= enough:
            node = best
        return node

    everything = frozenset(range(patches))
    whole, beam = known[ranked([everything])[0]], ranked([frozenset()])
    enough = SUFFICIENT * whole
    while known[beam[0]] < enough:
        grown = ranked([node | {patch} for node in beam for patch in sorted(everything - node)])
        beam = grown[: max(_BEAM, sum(known[node] >= enough for node in grown[: 4 * _BEAM]))]
    found = ranked([minimal(node) for node in beam if known[node] >= enough])
    roots = [min(found, key=len)]
    while len(roots) < min(_MOST_ROOTS, len(found)):  # Those least like the ones already shown.
        others = [node for node in found if node not in roots]
        roots.append(min(others, key=lambda node: max(len(node & root) for root in roots)))

    levels, edges = [roots], list[tuple[Patches, Patches]]()
    for _ in range(depth):
        parents = [node for node in levels[-1] if known[node] >= _HOPELESS * whole]
        below = [(node, child) for node in parents for child in without_one(node)[::-1][:children]]
        shown = {node for level in levels for node in level}
        if level := list(dict.fromkeys(child for _, child in below if child not in shown)):
            levels.append(level)
        edges += [edge for edge in below if edge not in edges]
    return AttentionGraph(whole, levels, edges, {n: known[n] for level in levels for n in level})
