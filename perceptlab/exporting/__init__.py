"""A saved model as ONNX."""

from perceptlab.exporting.graph import MARKS, Export, export_onnx

__all__ = ["MARKS", "Export", "export_onnx"]
