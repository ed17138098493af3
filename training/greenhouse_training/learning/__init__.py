"""Samples, networks, fitting and export to ONNX."""
