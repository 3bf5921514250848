"""`reference` with ten times the matches, and with ten times the iteration."""

from measuring import settings, train

# Seats are fixed, or they would follow the iteration. Ten times as many still fit in one.
PLAIN = {"workers.count": 2, "workers.seats": 250, "workers.segment_steps": 10}
LARGE = 500_000
TRIALS = {
    "plain": ({}, 6e5),
    "10x matches": ({"workers.seats": 2500}, 6e5),
    "10x iteration": ({"ppo.iteration_steps": LARGE, "ppo.batch_steps": LARGE}, 4 * LARGE),
    "plain again": ({}, 6e5),
}

if __name__ == "__main__":
    first = None
    for name, (changes, steps) in TRIALS.items():
        assignments = [f"{key}={value}" for key, value in (PLAIN | changes).items()]
        run = train("reference", "--steps", str(steps), *settings("ppo.device=cpu", *assignments))
        cost, memory = 1e6 / run.speed(warm_up=1), run.memory_mb
        first = first or (cost, memory)
        print(
            f"{name:14} {cost:5.1f} us a step {cost / first[0]:5.2f}x"
            f" {memory:8,.0f} MB {memory / first[1]:5.2f}x",
            flush=True,
        )
