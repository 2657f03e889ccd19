"""A model as one ONNX graph, for instrument software."""
