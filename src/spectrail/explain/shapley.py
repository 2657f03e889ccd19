"""SHAP values: exact for linear models and trees, by bands for kNN, else by expected gradients.

Each row sums to the spectrum's score less the mean score of the training spectra behind it.
"""

from functools import singledispatch
from itertools import pairwise, product

import numpy as np

from spectrail.explain.explainer import Question
from spectrail.explain.integrated import integrate_from, path_nodes
from spectrail.explain.relevance import gradients
from spectrail.models import Estimator
from spectrail.models.deep import DeepNet
from spectrail.models.extra_trees import ExtraTrees
from spectrail.models.folds import distances_from
from spectrail.models.kernels import KERNELS, KernelMachine
from spectrail.models.lda import LDA
from spectrail.models.lda_kernel import LDAKernel
from spectrail.models.matrix.alexnet import AlexNet
from spectrail.models.neighbours import Neighbours
from spectrail.models.nets import Net
from spectrail.models.pls import LatentModel
from spectrail.spectra.arrays import Array
from spectrail.threads import map_in_threads

#: Gauss–Legendre nodes on the straight path from a background spectrum to the explained one.
_PATH_NODES = 16
#: The most bands that kNN's votes are shared among.
_BANDS = 32
#: So many channels' products for all starts stay in the processor's cache, as do so many values.
_BLOCK, _CACHED_VALUES = 256, 16_000


@singledispatch
def shap_values(model: Estimator, question: Question) -> Array:
    raise NotImplementedError(f"{type(model).__name__} has no SHAP method")


@shap_values.register
def _linear(model: LatentModel | LDA, question: Question) -> Array:
    return question.directions @ model.coef_ * (question.spectra - question.background.mean(axis=0))


@shap_values.register
def _trees(model: ExtraTrees, question: Question) -> Array:
    from spectrail.explain.tree_shap import tree_shap

    return tree_shap(model, question.spectra, question.directions)


@shap_values.register
def _kernel(model: KernelMachine, question: Question) -> Array:
    ends, starts = model.embedded(question.spectra), model.embedded(question.background)
    pulls, reaches = _kernel_paths(model, question, ends, starts)
    # The sum over starts of (end − start) × slopes, multiplied out: all terms but one are then
    # products of matrices, and the channels are not walked several times for each start.
    rests, total = pulls.sum(axis=2) - reaches, np.empty(ends.shape)
    reach, pull = reaches.sum(axis=0)[:, None], pulls.sum(axis=0)
    stacked = pulls.reshape(rests.size, pulls.shape[2])

    def fill(first: int) -> None:
        block = slice(first, first + _BLOCK)
        end, start, support = ends[:, block], starts[:, block], model.support_[:, block]
        pulled = (stacked @ support).reshape(len(start), *end.shape)
        own = end * (reach * end + (rests - reaches).T @ start - pull @ support)
        own += np.einsum("bic,bc->ic", pulled, start) - rests.T @ start**2
        total[:, block] = own / len(start)

    map_in_threads(fill, range(0, ends.shape[1], _BLOCK), None if ends.size > 100_000 else 1)
    return model.spread(total)


@shap_values.register
def _kernel_on_scores(model: LDAKernel, question: Question) -> Array:
    ends, starts = model.embedded(question.spectra), model.embedded(question.background)
    pulls, reaches = _kernel_paths(model, question, ends, starts)
    slopes = (pulls.sum(axis=2) - reaches)[..., None] * starts[:, None] + reaches[..., None] * ends
    total = np.zeros(question.spectra.shape)
    for start, own in zip(question.background, slopes - pulls @ model.support_, strict=True):
        total += (question.spectra - start) * (own @ model.axes_.T)
    return _completed(total / len(starts), model, question)


def _kernel_paths(
    model: KernelMachine, question: Question, ends: Array, starts: Array
) -> tuple[Array, Array]:
    """Pulls (starts, ends, support) and reaches (starts, ends), which give a path's mean slopes:

        Σ pulls × start + reach × (end − start) − pulls @ support

    Distances along a straight path follow from those at its ends, so the path is walked among
    the support spectra. `ends` and `starts` are the question's, in the kernel's coordinates.
    """
    at_ends = model.squared_distances(question.spectra)
    at_starts = model.squared_distances(question.background)
    norms = (np.einsum("ij,ij->i", each, each) for each in (starts, ends))
    lengths = distances_from(starts @ ends.T, *norms)[..., None] / model.squared_width_
    pulls, reaches = np.zeros((len(starts), *at_ends.shape)), np.zeros((len(starts), len(ends)))
    nodes = [(t, 2 * weight / model.squared_width_) for t, weight in path_nodes(_PATH_NODES)]
    bends = type(model).pull_back is not KernelMachine.pull_back
    step = max(8, _CACHED_VALUES // max(1, at_ends.shape[1]))

    def walk(index: int, rows: slice) -> None:
        directions, apart = question.directions[rows], at_ends[rows] - at_starts[index]
        duals = None if bends else directions @ model.dual_.T
        for t, weight in nodes:
            squared = apart - (1 - t) * lengths[index, rows]
            squared *= t
            squared += at_starts[index]
            np.maximum(squared, 0, out=squared)
            if bends:
                duals = np.dot(model.pull_back(model.sums(squared), directions), model.dual_.T)
            pull = KERNELS[model.kernel].slope(squared)
            pull *= duals
            pull *= weight
            pulls[index, rows] += pull
            reaches[index, rows] += t * pull.sum(axis=1)

    blocks = [slice(first, first + step) for first in range(0, len(ends), step)]
    threads = None if at_ends.size > _CACHED_VALUES // 2 else 1
    map_in_threads(lambda each: walk(*each), list(product(range(len(starts)), blocks)), threads)
    return pulls, reaches


@shap_values.register
def _net(model: Net, question: Question) -> Array:
    paths = (
        integrate_from(model, question, start[None], _PATH_NODES) for start in question.background
    )
    return np.asarray(sum(paths)) / len(question.background)


@shap_values.register
def _deep_net(model: DeepNet | AlexNet, question: Question) -> Array:
    """One point on each path, at evenly spaced positions, since every pass is costly."""
    spectra, directions, background = question.spectra, question.directions, question.background
    starts = np.resize(np.arange(len(background)), max(_PATH_NODES, len(background)))
    positions = (np.random.default_rng(0).permutation(len(starts)) + 0.5) / len(starts)
    total = np.zeros(spectra.shape)
    for start, position in zip(background[starts], positions, strict=True):
        steps = spectra - start
        total += steps * gradients(model, start + position * steps, directions) / len(starts)
    return _completed(total, model, question)


@shap_values.register
def _neighbours(model: Neighbours, question: Question) -> Array:
    """Shapley values of contiguous bands of equal variance, from one order for each background.

    Squared distances add over bands, so swapping a band in is one addition. Within a band, each
    channel gets its share of the squared difference from the background.
    """
    spectra, background, random = question.spectra, question.background, np.random.default_rng(0)
    variance = np.cumsum(model.support_.var(axis=0))
    cuts = np.searchsorted(variance, variance[-1] * np.arange(1, _BANDS) / _BANDS)
    bands = [slice(*ends) for ends in pairwise(np.unique([0, *cuts, len(variance)]))]
    own, starts = (
        np.array([model.squared_distances(each, band) for band in bands])
        for each in (spectra, background)
    )

    def output(squared: Array) -> Array:
        (votes,) = model.votes(squared, model.targets_, [model.neighbours])
        return np.asarray((votes * question.directions).sum(axis=1))

    credits = np.zeros((len(bands), len(spectra)))
    for start in starts.swapaxes(0, 1):
        squared = np.tile(start.sum(axis=0), (len(spectra), 1))
        before = output(squared)
        for band in random.permutation(len(bands)):
            squared += own[band] - start[band]
            after = output(squared)
            credits[band] += (after - before) / len(background)
            before = after
    apart = (spectra - background.mean(axis=0)) ** 2 + background.var(axis=0)
    return np.hstack([_shared_out(c, apart[:, b]) for c, b in zip(credits, bands, strict=True)])


def _completed(values: Array, model: Estimator, question: Question) -> Array:
    """What a coarse integral's sum misses is shared among the channels, by their values."""
    rises = model.scores(question.spectra) - model.scores(question.background).mean(axis=0)
    missed = (rises * question.directions).sum(axis=1) - values.sum(axis=1)
    return values + _shared_out(missed, np.abs(values))


def _shared_out(amounts: Array, sizes: Array) -> Array:
    sizes = sizes + 1e-300
    return np.asarray(amounts[:, None] * (sizes / sizes.sum(axis=1, keepdims=True)))
