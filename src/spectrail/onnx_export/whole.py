"""The whole model, checked against its own predictions."""

import json
from functools import reduce
from operator import add

import numpy as np
import onnx
import onnxruntime
from onnx import helper

from spectrail.errors import IntegrityError
from spectrail.evaluate.losses import probabilities
from spectrail.onnx_export.graph import OPSET, Graph, Value, side_by_side
from spectrail.onnx_export.models import model_form
from spectrail.onnx_export.steps import step_form
from spectrail.study.model import Model
from spectrail.study.parts import Member, Predictor
from spectrail.version import __version__

#: Of the target's deviation, or of a probability. Nets and trees run in single precision.
_TOLERANCE = 1e-3
_DOUBLE = onnx.TensorProto.DOUBLE


def _member(member: Member, inputs: dict[str, Value]) -> Value:
    pipeline, blocks = member.pipeline, []
    for sensor in sorted(pipeline.steps):
        block = reduce(
            lambda own, step: step_form(step, own), pipeline.steps[sensor], inputs[sensor]
        )
        blocks.append(block * pipeline.weights[sensor])
    return model_form(member.estimator, side_by_side(blocks)) * (member.weight * member.scale)


def _output(predictor: Predictor, inputs: dict[str, Value]) -> Value:
    scores: Value = (
        reduce(add, (_member(each, inputs) for each in predictor.members)) + predictor.bias
    )
    return scores.op("Softmax", axis=1) if predictor.target.classes else scores


def as_onnx(model: Model) -> tuple[bytes, float]:
    """The file, and its largest difference from the model, in the target's deviations."""
    parts, graph = model.parts, Graph()
    inputs = {sensor: Value(graph, f"spectra:{sensor}") for sensor in parts.inputs}
    outputs = []
    for predictor in parts.predictors:
        target, result = predictor.target, _output(predictor, inputs)
        graph.nodes.append(
            helper.make_node("Identity", [result.name], [name := f"target:{target.name}"])
        )
        outputs.append(
            helper.make_tensor_value_info(name, _DOUBLE, ["rows", len(target.classes) or 1])
        )
    declared = [
        helper.make_tensor_value_info(
            inputs[sensor].name, _DOUBLE, ["rows", len(own.channels.cells)]
        )
        for sensor, own in parts.inputs.items()
    ]
    whole = helper.make_model(
        helper.make_graph(graph.nodes, "spectrail", declared, outputs, graph.constants),
        opset_imports=[helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", 1)],
        ir_version=8,
        producer_name="spectrail",
        producer_version=__version__,
    )
    helper.set_model_props(whole, {"spectrail": json.dumps(model.description())})
    content = whole.SerializeToString()
    return content, _difference(content, model)


def _difference(content: bytes, model: Model) -> float:
    onnxruntime.disable_telemetry_events()
    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    differences = []
    for predictor in model.parts.predictors:
        # Training spectra, and blends of them, which the model has never seen.
        blocks = {
            s: np.vstack([b, 0.7 * b + 0.3 * b[::-1]]) for s, b in predictor.background.items()
        }
        feed = {f"spectra:{sensor}": block for sensor, block in blocks.items()}
        (found,) = session.run([f"target:{predictor.target.name}"], feed)
        scores, classes = predictor.scores(blocks), predictor.target.classes
        off = np.abs(found - (probabilities(scores) if classes else scores)).max()
        differences.append(off if classes else off / predictor.population.deviation[0])
    if not (worst := float(np.max(differences))) <= _TOLERANCE:
        raise IntegrityError(
            f"The ONNX graph differs from the model by {worst:.2g}, so it is not kept."
        )
    return worst
