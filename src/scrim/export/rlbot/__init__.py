"""The program of an exported RLBot bot. It is copied into the bot's folder, with all that it
imports from Scrim, so none of that may import PyTorch. Only its search may import the physics."""

MODEL, CRITIC = "policy.onnx", "critic.onnx"  # in that folder
OWN_CODE, LEFT_OUT = "own", "left_out.txt"
