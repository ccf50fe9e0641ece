"""The general models: GGUF files, which llama.cpp runs."""
