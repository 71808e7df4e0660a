"""Gives a graph an input for each column of the user's table, in place of the stored matrix."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import onnx

from perceptlab.data.about import Column
from perceptlab.data.readers.columns import DATE_PARTS, MISSING
from perceptlab.data.readers.options import ReadOptions
from perceptlab.data.readers.spelling import value_key
from perceptlab.data.readers.table import FORMULA_ERRORS
from perceptlab.exporting import dates
from perceptlab.exporting.nodes import Nodes, Value
from perceptlab.exporting.words import is_any, position, spellings

INNER = "perceptlab  "  # starts the graph's own names. No column's has two spaces in a row.


def name_inputs(
    model: onnx.ModelProto, columns: list[Column], reading: Mapping[str, Any]
) -> dict[str, str]:
    """Change the model, and give each column's input: its name, unless an output has that."""
    graph = onnx.compose.add_prefix_graph(model.graph, INNER, rename_outputs=False, inplace=True)
    kinds = {column["name"]: column["kind"] for column in columns}
    taken, inputs = {output.name for output in graph.output}, {}
    for name in kinds:
        inputs[name] = name
        while inputs[name] in taken or (inputs[name] != name and inputs[name] in kinds):
            inputs[name] += "_"
        taken.add(inputs[name])

    front, matrix = Nodes(f"{INNER}columns/"), graph.input.pop()
    cells = {name: Value(front, inputs[name]) for name in kinds}
    stored = [v.op("Unsqueeze", np.array([1])) for v in _encoded(cells, columns, reading)]
    front.op("Concat", *stored, axis=1).op("Cast", to=matrix.type.tensor_type.elem_type)
    front.nodes[-1].output[0] = matrix.name
    for at, node in enumerate(front.nodes):
        graph.node.insert(at, node)
    graph.initializer.extend(front.constants.values())
    for name, kind in kinds.items():
        held = onnx.TensorProto.STRING if kind in ("category", "date") else onnx.TensorProto.FLOAT
        graph.input.append(onnx.helper.make_tensor_value_info(inputs[name], held, ["rows"]))
    return inputs


def _encoded(
    cells: dict[str, Value], columns: list[Column], reading: Mapping[str, Any]
) -> Iterator[Value]:
    """As `encode_columns` does."""
    missing = ["", *reading.get("missing", ReadOptions().missing), *FORMULA_ERRORS]
    keep_case = reading.get("keep_case", False)

    def gaps(column: Column) -> list[str]:
        kept = {value_key(key) for key in column.get("categories", ()) if key}
        keys = {*map(value_key, [*missing, *column.get("gaps", ())])} - kept
        return list(map(spellings, sorted(keys)))

    for column in columns:
        cell, known = cells[column["name"]], column.get("categories", [])
        if column["kind"] == "category":
            gap = "|".join(gaps(column))
            yield position(cell, [gap if k == MISSING else spellings(k, keep_case) for k in known])
        elif column["kind"] != "date":
            yield cell.double()
        elif "part" not in column:
            is_gap = is_any(cell, gaps(column))
            days = dates.days(cell, is_gap, column["name"])
            yield is_gap.op("Where", np.nan, days)
        else:  # which follows its date
            every = map(str, DATE_PARTS[column["part"]][0])
            places = np.array([known.index(each) if each in known else -1 for each in every], float)
            yield is_gap.op("Where", -1, dates.part(days, column["part"]).among(places))
