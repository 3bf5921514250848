"""Runs that are steered from inside their own loop, so that no test waits for a clock."""

from pathlib import Path

import scrim
from tests.running import metrics, train

HEAD = 'extends = "starter"\n'


class Script(scrim.Callback):
    """Does something after the updates that it is given by number."""

    def __init__(self, actions):
        self.actions = actions

    def on_update(self, update):
        if action := self.actions.get(update.metrics["updates"]):
            action(update)


def saving(text, path="mine.toml", **options):
    return lambda _: Path(path).write_text(HEAD + text, **options)


def replacing(path, old, new):
    def edit(_):
        assert old in path.read_text("utf-8")
        path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")

    return edit


def steer(run, updates, text="", actions=None, settings=None, config="mine.toml"):
    if text is not None:
        saving(text)(None)
    train(run, updates, settings, config, callbacks=[Script(actions or {})])
    return metrics(run)


def column(lines, name):
    return [line.get(name) for line in lines]
