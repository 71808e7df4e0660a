"""Writes a saved model as ONNX, with its preprocessing and class names inside."""

import json
import logging
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from perceptlab.base.files import FORMAT
from perceptlab.base.npz import Arrays
from perceptlab.data.about import Column
from perceptlab.data.readers.columns import plain_columns
from perceptlab.data.transforms import apply
from perceptlab.errors import LabError
from perceptlab.saved import SavedModel
from perceptlab.training.goals import decide, interval

OPSET = 20  # the first that can match and split text
# How each form's description starts. By these, `export` knows a file for its own.
MARKS = ON_MATRIX, ON_COLUMNS = (
    "`input` is float32 [rows",
    "Each column is an input of shape [rows]",
)
FORMS = {
    "number": "float32, NaN if missing",
    "boolean": "float32 0 or 1, NaN if missing",
    "category": 'string, "" if missing',
    "date": 'string such as 2024-12-31 or 2024-12-31T23:59:00, "" if missing',
}


class Export(NamedTuple):
    content: bytes
    description: str  # of its inputs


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
                steps, inputs = _tensors(member.steps), x
                if not member.reads_columns:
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


def export_onnx(saved: SavedModel, inputs: str | None = None) -> Export:
    """`inputs` is "columns" or "matrix". None is columns if the model reads them itself."""
    shape = saved.about["stored_shape"]
    by_name = inputs == "columns" or (not inputs and saved.recipe.reads_columns and len(shape) == 1)
    if by_name and len(shape) > 1:
        raise LabError(f"{saved.run} takes images, which have no columns. Remove --inputs.")
    pipeline = Pipeline(saved).eval()
    example = torch.zeros(2, *shape, dtype=torch.float64 if by_name and pipeline.exact else None)
    try:
        outputs = list(pipeline(example))
    except NotImplementedError:
        raise LabError(
            f"{saved.run} cannot be exported: {saved.recipe.options.model} has no ONNX form (no "
            "`traceable` method). Export another run, or hand over its model.npz, which is all "
            "that `perceptlab predict` and `perceptlab.load` need."
        ) from None
    try:
        import onnx
        import onnxscript  # noqa: F401  (torch's exporter needs it)
    except ImportError:
        raise LabError("Export needs the `export` extra: pip install onnx onnxscript") from None

    model = _traced(pipeline, example, outputs)
    if saved.classes:
        graph, names = model.graph, np.array(saved.classes)
        graph.initializer.append(onnx.numpy_helper.from_array(names, "classes"))
        graph.node.append(onnx.helper.make_node("Gather", ["classes", "class_index"], ["label"]))
        text = onnx.TensorProto.STRING
        graph.output.append(onnx.helper.make_tensor_value_info("label", text, ["rows"]))
    run = Path(saved.run).name  # of a file, without this machine's folders
    described = {"format": FORMAT, "run": run, "seed": saved.seed, "classes": saved.classes}
    if len(shape) == 1:
        described["columns"] = columns = saved.about.get("columns") or plain_columns(shape[0])
    if by_name:
        from perceptlab.exporting.columns import name_inputs

        reading = saved.about["specs"]["data"]["options"] if "habits" in saved.about else {}
        described["inputs"] = named = name_inputs(model, columns, reading)
    model.doc_string = _on_columns(columns, named) if by_name else _on_matrix(saved)
    onnx.helper.set_model_props(model, {k: json.dumps(value) for k, value in described.items()})
    return Export(bytes(model.SerializeToString()), model.doc_string)


def _traced(pipeline: Pipeline, example: torch.Tensor, outputs: list[str]) -> Any:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program: Any = torch.onnx.export(
            pipeline,
            (example,),
            input_names=["input"],
            output_names=outputs,
            dynamic_shapes=({0: torch.export.Dim("rows")},),
            opset_version=OPSET,
            verbose=False,
        )
    model = program.model_proto
    for node in model.graph.node:  # stack traces, with the paths of this machine
        del node.metadata_props[:]
    return model


def _on_columns(columns: list[Column], inputs: dict[str, str]) -> str:
    lines = [f"{ON_COLUMNS}:"]
    for kind, form in FORMS.items():
        names = dict.fromkeys(column["name"] for column in columns if column["kind"] == kind)
        shown = (n if inputs[n] == n else f"{inputs[n]} (for {n})" for n in names)
        if names:
            lines.append(f"  {form}: {', '.join(shown)}")
    return "\n".join(lines)


def _on_matrix(saved: SavedModel) -> str:
    shape = saved.about["stored_shape"]
    meaning = "pixels from 0 to 255" if saved.about["stored_type"] == "uint8" else "raw values"
    if len(shape) == 1:
        meaning = (
            "one value for each entry of the metadata `columns`, in order: a number as it is (NaN "
            "if missing), a boolean as 0 or 1, a date as days since 1970-01-01, and anything with "
            "`categories` as its position in that list (-1 if it is not there)"
        )
    return f"{ON_MATRIX}, {', '.join(map(str, shape))}]: {meaning}."
