"""Necto and Nexto: who beats whom, and what Nexto costs beside stock attention."""

import argparse
import timeit
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

import scrim
from scrim.games.registry import game_settings, open_game
from scrim.games.rocket.actions import table_90
from scrim.games.rocket.bots.entities import FEATURES, QUERY, nexto_inputs
from scrim.games.rocket.bots.necto import Nexto
from scrim.players.resolve import resolve_player
from scrim.players.series import Series

MODES = ("1v1", "2v2", "3v3")


class StockBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention = nn.MultiheadAttention(128, 4, batch_first=True)
        self.linear1, self.linear2 = nn.Linear(128, 512), nn.Linear(512, 128)
        self.norm1, self.norm2, self.norm3 = (nn.LayerNorm(128) for _ in range(3))

    def forward(self, x: Tensor, entities: Tensor) -> Tensor:
        entities = self.norm2(entities)
        x = x + self.attention(self.norm1(x), entities, entities, need_weights=False)[0]
        return x + self.linear2(self.linear1(self.norm3(x)).relu())


def mlp(*sizes: int) -> nn.Module:
    pairs = ((nn.Linear(a, b), nn.ReLU(inplace=True)) for a, b in pairwise(sizes))
    return nn.Sequential(*(layer for pair in pairs for layer in pair))


def cost(nexto: str) -> None:
    weights = resolve_player(nexto).weights
    parts = {
        "query_preprocess": mlp(32, 128, 128),
        "key_value_preprocess": mlp(24, 128, 128),
        "blocks": nn.ModuleList([StockBlock(), StockBlock()]),
        "emb_convertor": nn.Linear(128, 32),
        "net": mlp(8, 32, 32, 32),
    }
    stock = nn.ModuleDict(parts).eval()
    stock.load_state_dict({key.split(".", 2)[2]: torch.tensor(a) for key, a in weights.items()})
    actions = stock.net(torch.tensor(table_90())).detach()
    state = open_game(game_settings({"starts": {"random": 1}})).episodes("1v1", 32, 0, 0).state
    seats, ours = np.arange(64), Nexto(weights)

    @torch.inference_mode()
    def stock_logits() -> Tensor:
        rows = torch.from_numpy(nexto_inputs(state, seats))
        queries, entities = rows[:, :QUERY], rows[:, QUERY:].unflatten(1, (-1, FEATURES))
        x, entities = stock.query_preprocess(queries[:, None]), stock.key_value_preprocess(entities)
        for block in stock.blocks:
            x = block(x, entities)
        return stock.emb_convertor(x[:, 0].relu()) @ actions.T

    np.testing.assert_allclose(ours.logits(state, seats), stock_logits(), atol=1e-3)
    calls = (lambda: ours.logits(state, seats), stock_logits)
    rounds = [[timeit.timeit(call, number=20) for call in calls] for _ in range(30)]
    folded, plain = np.median(rounds, axis=0) / 20 / 64 * 1e6
    print(f"Nexto at batch 64: {folded:.0f} µs a step, against {plain:.0f}: {folded / plain:.2f}x")


def matches(necto: str, nexto: str, engine: str) -> None:
    game = open_game(game_settings({"engine": engine}))
    for mode in MODES:
        for label, a, b in (("nexto-necto", nexto, necto), ("necto-chaser", necto, "chaser")):
            result = scrim.match(a, b, mode=mode, engine=engine)
            print(engine, mode, label, "wins", result["wins"], "goals", result["goals"], flush=True)
        player = resolve_player(necto).player(game, 0, 0)
        series = Series(games := game.full_games(mode, 20, seed=0), player, player)
        while not series.over.all():
            series.step()
        blue, orange = games.check_done().score.sum(axis=0)
        print(engine, mode, f"necto-necto blue {blue}, orange {orange}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--necto", default="necto", help="or necto:FILE")
    parser.add_argument("--nexto", default="nexto", help="or nexto:FILE")
    parser.add_argument("--engines", nargs="*", default=["native", "python"])
    options = parser.parse_args()
    torch.set_num_threads(1)
    cost(options.nexto)
    for name in options.engines:
        matches(options.necto, options.nexto, name)
