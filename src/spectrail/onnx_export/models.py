"""The ONNX form of each model family that has one."""

import copy
import io
import warnings
from functools import singledispatch

import numpy as np
import onnx

from spectrail.models import SVC, Estimator
from spectrail.models.extra_trees import ExtraTrees
from spectrail.models.gaussian_process import GaussianProcess
from spectrail.models.kernels import KernelMachine
from spectrail.models.lda import LDA
from spectrail.models.lda_kernel import LDAKernel
from spectrail.models.nets import Net
from spectrail.models.pls import LatentModel
from spectrail.models.svm import SHARPNESS, pair_members
from spectrail.onnx_export.graph import OPSET, NoOnnxFormError, Value

_SINGLE, _DOUBLE = onnx.TensorProto.FLOAT, onnx.TensorProto.DOUBLE


@singledispatch
def model_form(model: Estimator, inputs: Value) -> Value:
    raise NoOnnxFormError(model.describe())


@model_form.register
def _linear(model: LatentModel | LDA, inputs: Value) -> Value:
    return inputs @ model.coef_.T + model.intercept_


@model_form.register
def _kernel(model: KernelMachine, inputs: Value) -> Value:
    centred = (inputs @ model.axes_ if isinstance(model, LDAKernel) else inputs) - model.centre_
    if isinstance(model, GaussianProcess):
        centred = centred.columns(model.channels_) * model.focus_
    squared = centred @ (-2 * model.support_.T) + (centred * centred).sum() + model.lengths_
    squared = squared.op("Max", 0.0) / model.squared_width_
    if model.kernel == "rbf":
        kernel = (squared * -0.5).op("Exp")
    else:
        reach = (squared * 3).op("Sqrt")
        kernel = (reach + 1) * (reach * -1).op("Exp")
    sums = kernel @ model.dual_ + model.intercept_
    if isinstance(model, SVC):
        firsts, seconds = pair_members(len(model.intercept_))
        return _log_expit(sums * SHARPNESS) @ firsts + _log_expit(sums * -SHARPNESS) @ seconds
    return sums * sums.op("Abs") if isinstance(model, GaussianProcess) and model.warped_ else sums


def _log_expit(margins: Value) -> Value:
    return margins.op("Min", 0.0) - ((margins.op("Abs") * -1).op("Exp") + 1).op("Log")


@model_form.register
def _trees(model: ExtraTrees, inputs: Value) -> Value:
    nodes, splits = np.arange(len(model.channel_)), model.channel_ >= 0
    trees = np.searchsorted(model.roots_, nodes, side="right") - 1
    within, outputs = nodes - model.roots_[trees], model.value_.shape[1]
    # The runtime sums in single precision, so it gets only what differs from the mean.
    level = model.value_[0]
    forest = inputs.as_type(_SINGLE).op(
        "TreeEnsembleRegressor",
        domain="ai.onnx.ml",
        n_targets=outputs,
        aggregate_function="AVERAGE",
        nodes_treeids=trees.tolist(),
        nodes_nodeids=within.tolist(),
        nodes_modes=np.where(splits, "BRANCH_LEQ", "LEAF").tolist(),
        nodes_featureids=model.channel_.clip(0).tolist(),
        nodes_values=np.where(splits, model.cut_, 0).astype(float).tolist(),
        nodes_truenodeids=(model.child_ * splits).tolist(),
        nodes_falsenodeids=((model.child_ + 1) * splits).tolist(),
        target_treeids=np.repeat(trees[~splits], outputs).tolist(),
        target_nodeids=np.repeat(within[~splits], outputs).tolist(),
        target_ids=np.tile(np.arange(outputs), (~splits).sum()).tolist(),
        target_weights=(model.value_[~splits] - level).ravel().astype(float).tolist(),
    )
    return forest.as_type(_DOUBLE) + level


@model_form.register
def _net(model: Net, inputs: Value) -> Value:
    import torch

    if type(model).inputs is not Net.inputs:
        raise NoOnnxFormError(model.describe())
    module, file, graph = copy.deepcopy(model.module).float(), io.BytesIO(), inputs.graph
    names = {"input_names": ["in"], "output_names": ["out"], "dynamic_axes": {"in": {0: "rows"}}}
    try:
        with warnings.catch_warnings(action="ignore"):
            example = (torch.zeros(2, len(model.centre_)),)
            torch.onnx.export(module, example, file, dynamo=False, opset_version=OPSET, **names)  # type: ignore[arg-type]
    except RuntimeError as error:
        raise NoOnnxFormError(model.describe()) from error
    scaled = ((inputs - model.centre_) / model.scale_).as_type(_SINGLE)
    prefix = f"net{len(graph.nodes)}/"
    inner = onnx.compose.add_prefix_graph(onnx.load_from_string(file.getvalue()).graph, prefix)
    graph.nodes += [onnx.helper.make_node("Identity", [scaled.name], [f"{prefix}in"]), *inner.node]
    graph.constants += inner.initializer
    return Value(graph, f"{prefix}out").as_type(_DOUBLE) * model.spread_ + model.level_
