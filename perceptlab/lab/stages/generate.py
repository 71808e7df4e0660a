"""Runs a data set plugin and stores what it gives."""

from dataclasses import asdict

from perceptlab.base.spec import Spec
from perceptlab.data.dataset import Dataset
from perceptlab.errors import BrokenPlugin
from perceptlab.kit import finding
from perceptlab.lab.layout import Lab


def make_dataset(lab: Lab, spec: Spec) -> Dataset:
    plugin = finding.load(lab.root, spec.plugins["source"])
    data = plugin.load(finding.typed_options(plugin, spec.options))
    if not isinstance(data, Dataset):
        raise BrokenPlugin(f"{plugin.__file__}: `load` must return a Dataset.")
    data.check(str(plugin.__file__))
    return data


def generate_dataset(lab: Lab, name: str, spec: Spec) -> None:
    make_dataset(lab, spec).save(lab.dataset(name), spec=asdict(spec))
