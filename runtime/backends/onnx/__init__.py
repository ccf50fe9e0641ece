"""The fast model: a small one that has its tasks in its weights, and that ONNX Runtime runs."""
