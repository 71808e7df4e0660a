"""Writes a saved model as ONNX, with its numeric preprocessing and class names inside."""

import json
import logging
import warnings
from typing import Any

import torch

from perceptlab.base.files import FORMAT
from perceptlab.base.npz import Arrays
from perceptlab.data.readers.columns import plain_columns
from perceptlab.data.transforms import apply
from perceptlab.errors import LabError
from perceptlab.saved import SavedModel
from perceptlab.training.goals import decide, interval


class Pipeline(torch.nn.Module):
    def __init__(self, saved: SavedModel) -> None:
        super().__init__()
        self.saved = saved
        self.exact = saved.about["stored_type"] == "float64"  # as `transform` computes

    def forward(self, x: torch.Tensor) -> dict[str, torch.Tensor]:
        saved, x = self.saved, x.double() if self.exact else x
        scores, answers = [], []
        for member, about in zip(saved.members, saved.about["members"], strict=True):
            if member.votes:
                steps = _tensors(member.steps)
                inputs = apply(steps, x, torch).float().reshape(-1, *about["shape"])
                z, chances = member.model.traceable(inputs)
                scores.append(z)
                answers.append(saved.goal.answers(z, chances, steps))
        answer = torch.stack(answers).mean(0)
        if not saved.classes:
            outputs = {"prediction": answer[:, 0]}
            if saved.calibration:
                ends = interval(answer, _tensors(saved.calibration))
                outputs |= {"low": ends[:, 0], "high": ends[:, 1]}
            return outputs
        outputs = {"class_index": decide(answer), "scores": torch.stack(scores).mean(0)}
        return outputs if chances is None else outputs | {"probabilities": answer}


def _tensors(arrays: Arrays) -> dict[str, torch.Tensor]:
    return {name: torch.from_numpy(array) for name, array in arrays.items()}


def export_onnx(saved: SavedModel) -> bytes:
    try:
        import onnx
        import onnxscript  # noqa: F401  (torch's exporter needs it)
    except ImportError:
        raise LabError("Export needs the `export` extra: pip install onnx onnxscript") from None
    shape = saved.about["stored_shape"]
    pipeline, example = Pipeline(saved).eval(), torch.zeros(2, *shape)
    try:
        outputs = list(pipeline(example))
    except NotImplementedError:
        raise LabError(f"The model of {saved.run} has no `traceable` method to export.") from None
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program: Any = torch.onnx.export(
            pipeline,
            (example,),
            input_names=["input"],
            output_names=outputs,
            dynamic_shapes=({0: torch.export.Dim("rows")},),
            verbose=False,
        )
    model, text = program.model_proto, onnx.TensorProto.STRING
    for node in model.graph.node:  # stack traces, with the paths of this machine
        del node.metadata_props[:]
    if saved.classes:
        names: Any = [name.encode() for name in saved.classes]
        model.graph.initializer.append(
            onnx.helper.make_tensor("classes", text, [len(names)], names)
        )
        model.graph.node.append(
            onnx.helper.make_node("Gather", ["classes", "class_index"], ["label"])
        )
        model.graph.output.append(onnx.helper.make_tensor_value_info("label", text, ["rows"]))
    described = {"format": FORMAT, "run": saved.run, "seed": saved.seed, "classes": saved.classes}
    if len(shape) == 1:
        described["columns"] = saved.about.get("columns") or plain_columns(shape[0])
    onnx.helper.set_model_props(model, {k: json.dumps(value) for k, value in described.items()})
    model.doc_string = describe_input(saved)
    return bytes(model.SerializeToString())


def describe_input(saved: SavedModel) -> str:
    shape = saved.about["stored_shape"]
    meaning = "pixels from 0 to 255" if saved.about["stored_type"] == "uint8" else "raw values"
    if len(shape) == 1:
        meaning = (
            "one value for each entry of the metadata `columns`, in order: a number as it is (NaN "
            "if missing), a boolean as 0 or 1, a date as days since 1970-01-01, and anything with "
            "`categories` as its position in that list (-1 if it is not there)"
        )
    return f"`input` is float32 [rows, {', '.join(map(str, shape))}]: {meaning}."
