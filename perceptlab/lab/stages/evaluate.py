"""Writes results/RUN."""

from perceptlab.base.files import write
from perceptlab.base.npz import Archive
from perceptlab.base.spec import Spec
from perceptlab.lab.layout import Lab
from perceptlab.results.evaluation import result_files


def evaluate_run(lab: Lab, name: str, spec: Spec) -> None:
    for file, text in result_files(Archive(lab.outcomes(name)), spec).items():
        write(lab.results(name) / file, text)
