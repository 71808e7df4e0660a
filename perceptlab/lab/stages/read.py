"""Reads one entry of `files`, and notes which content it was read from."""

from dataclasses import asdict, replace

from perceptlab.base.spec import Spec
from perceptlab.data.dataset import Dataset
from perceptlab.data.readers.intake import build_dataset
from perceptlab.data.readers.options import FileOptions
from perceptlab.errors import LabError
from perceptlab.lab.inputs import input_digest
from perceptlab.lab.layout import Lab


def read_own_data(lab: Lab, name: str, spec: Spec) -> None:
    make_own_dataset(lab, spec).save(lab.dataset(name), spec=asdict(spec))


def make_own_dataset(lab: Lab, spec: Spec) -> Dataset:
    options = FileOptions.model_validate(spec.options)
    inputs = {name: input_digest(lab, name) for name in (options.path, options.test) if name}
    data = build_dataset(lab.root, options)
    if any(input_digest(lab, name) != before for name, before in inputs.items()):
        raise LabError(f"{options.path} changed while it was being read. Run `make` again.")
    return replace(data, about={**data.about, "inputs": inputs})
