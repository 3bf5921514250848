"""Players that need no training."""

from scrim.games.protocol import Bot
from scrim.games.rocket.bots import official, scripted
from scrim.games.rocket.bots.element import Element
from scrim.games.rocket.bots.necto import Necto, Nexto
from scrim.games.rocket.matches import RocketMatches

BOTS: dict[str, Bot[RocketMatches]] = {
    "idle": Bot(lambda weights, seed: scripted.Scripted(scripted.idle)),
    "random": Bot(lambda weights, seed: scripted.Scripted(scripted.random(seed))),
    "chaser": Bot(lambda weights, seed: scripted.Scripted(scripted.chaser)),
    "necto": Bot(lambda weights, seed: Necto(weights), official.NECTO, official.read),
    "nexto": Bot(lambda weights, seed: Nexto(weights), official.NEXTO, official.read),
    "element": Bot(lambda weights, seed: Element(weights), official.ELEMENT, official.read),
}
