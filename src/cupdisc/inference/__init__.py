"""Running a model on ONNX Runtime. Nothing here imports torch."""
