"""A backend runs a model: `served/` over HTTP, `gguf/` in llama.cpp, and `onnx/` for the fast model."""
