"""A policy as other programs take it: ONNX, TorchScript or an RLBot folder."""
