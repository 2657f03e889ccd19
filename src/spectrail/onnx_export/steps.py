"""The ONNX form of each preprocessing step that has one."""

from functools import singledispatch
from itertools import pairwise

import numpy as np

from spectrail.onnx_export.graph import NoOnnxFormError, Value, side_by_side
from spectrail.preprocess import (
    MSC,
    SNV,
    Autoscale,
    Compress,
    Detrend,
    MedianFilter,
    Normalize,
    Offset,
    SavitzkyGolay,
    Splice,
    Step,
)
from spectrail.preprocess.internal_standard import InternalStandard
from spectrail.preprocess.standardise import Standardise
from spectrail.selection.peaks import PeakSelector
from spectrail.selection.selector import Selector
from spectrail.spectra.arrays import Array


@singledispatch
def step_form(step: Step, spectra: Value) -> Value:
    raise NoOnnxFormError(step.describe())


def _rms(spectra: Value) -> Value:
    return (spectra * spectra).mean().op("Sqrt")


def _filtered(spectra: Value, windows: Array, weights: Array) -> Value:
    """Both are (channels, window)."""
    return (spectra.columns(windows) * weights).op("ReduceSum", [2], keepdims=0)


@step_form.register
def _snv(step: SNV, spectra: Value) -> Value:
    centred = spectra - spectra.mean()
    return centred / _rms(centred)


@step_form.register
def _msc(step: MSC, spectra: Value) -> Value:
    centred, shape = spectra - spectra.mean(), step.reference_ - step.reference_.mean()
    return centred / (centred @ (shape[:, None] / (shape @ shape))) + step.reference_.mean()


@step_form.register
def _detrend(step: Detrend, spectra: Value) -> Value:
    return spectra - spectra @ step.basis_ @ step.basis_.T


@step_form.register
def _autoscale(step: Autoscale, spectra: Value) -> Value:
    return (spectra - step.mean_) * (1 / np.where(step.deviation_, step.deviation_, np.inf))


@step_form.register
def _savgol(step: SavitzkyGolay, spectra: Value) -> Value:
    channels, window = step.weights_.shape
    windows = np.minimum(step.starts_[:, None] + np.arange(window), channels - 1)
    return _filtered(spectra, windows, step.weights_)


@step_form.register
def _median(step: MedianFilter, spectra: Value) -> Value:
    offsets = np.arange(step.window) - step.window // 2
    windows = [(np.arange(a, b)[:, None] + offsets).clip(a, b - 1) for a, b in step.bounds_]
    return spectra.columns(np.vstack(windows)).ranked(step.window // 2, axis=2)


@step_form.register
def _offset(step: Offset, spectra: Value) -> Value:
    levels = []
    for start, stop in step.bounds_:
        ends, ranks = step.stretches(stop - start)
        own = [
            spectra.columns(start + np.arange(*span)).ranked(rank).op("Unsqueeze", [1])
            for span, rank in zip(pairwise(ends), ranks, strict=True)
        ]
        levels.append(side_by_side(own) @ step.joined(np.eye(len(ranks)), ends))
    return spectra - side_by_side(levels)


@step_form.register
def _splice(step: Splice, spectra: Value) -> Value:
    return spectra + (spectra.columns(step.channels_) @ step.weights_).columns(step.offset_indices_)


@step_form.register
def _normalize(step: Normalize, spectra: Value) -> Value:
    if step.by == "rms":
        return spectra / _rms(spectra)
    return spectra / (spectra.op("Abs").sum() if step.by == "area" else spectra.op("Abs").largest())


@step_form.register
def _compress(step: Compress, spectra: Value) -> Value:
    sizes, signs = spectra.op("Abs"), spectra.op("Sign")
    if step.by == "sqrt":
        return sizes.op("Sqrt") * signs
    scaled = sizes / ((sizes.mean() if step.of == "mean" else sizes.largest()) * step.knee)
    # Runtimes have asinh in single precision only.
    return (scaled + (scaled * scaled + 1).op("Sqrt")).op("Log") * signs


@step_form.register
def _selector(step: Selector, spectra: Value) -> Value:
    if type(step).apply is not Selector.apply:
        raise NoOnnxFormError(step.describe())
    return spectra.columns(step.channels_)


@step_form.register
def _peaks(step: PeakSelector, spectra: Value) -> Value:
    return (spectra.columns(step.columns_) @ step.weights.T).op("Flatten")


@step_form.register
def _internal_standard(step: InternalStandard, spectra: Value) -> Value:
    return spectra / spectra.columns(step.channels_).largest()


@step_form.register
def _standardise(step: Standardise, spectra: Value) -> Value:
    moved, centred, channels = spectra + step.offset_, spectra - step.centre_, len(step.centre_)
    if step.method == "pds":
        windows = np.arange(channels)[:, None] + np.arange(-step.reach, step.reach + 1)
        return moved + _filtered(centred, windows.clip(0, channels - 1), step.weights_[..., 0])
    return moved + centred @ step.basis_.T @ step.weights_ if step.method == "ds" else moved
