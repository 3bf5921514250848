def sight(state):
    return state.cars.boost[..., None] * 0 + 7
