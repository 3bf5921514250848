"""The game's numbers. A unit is one tile."""

TICKS_PER_SECOND = 50
TICK_SKIP = 10
LAST_TICK = 300 * TICK_SKIP  # a game that lasts so long is a draw

SPAWN_X = 7.0
SPAWN_JITTER = (0.5, 3.0)

TANK_SPEED = 3.0  # units a second
DEAD_ZONE = 0.1  # of either stick
HALF_HULL = (0.375, 0.25)  # along x and y; the hull does not turn

BULLET_SPEED = 15.0
BULLET_STRIDE = BULLET_SPEED / TICKS_PER_SECOND
MUZZLE = 0.75  # from the tank's centre
RELOAD_TICKS = 17
TRIGGER = 0.5

ACTION_SIZE = 5  # move x, y; aim x, y; fire
SEEN_BULLETS = 5  # of each tank, in the vector observation
ABSENT = -100.0
