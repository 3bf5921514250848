"""Inference in the learner's process, for workers that hold only the game and import no PyTorch.

Each worker has two batches of matches, and each batch has a lane: a pipe and some shared memory.
A batch writes its inputs there and sends a list of `Call`s, and the other batch plays meanwhile.
"""
