"""The program of an exported RLBot bot. It is copied into the bot's folder, with all that it
imports from Scrim, so none of that may import PyTorch or the physics."""

MODEL, OWN_CODE, LEFT_OUT = "policy.onnx", "own", "left_out.txt"  # in that folder
