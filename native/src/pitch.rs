//! One arena, kept in step with one row of the state array.

use std::panic::{AssertUnwindSafe, catch_unwind};

use rocketsim::consts::TICK_TIME;
use rocketsim::{
    Arena, ArenaConfig, ArenaEvent, BoostPadState, CarBodyConfig, CarControls, GameMode,
    MutatorConfig, Team, Vec3A,
};

use crate::row::{self, CAR_WIDTH, CARS_AT, PADS, PADS_AT};

/// A ball whose centre is past it is wholly in.
const GOAL_LINE_Y: f32 = 5215.5;

/// What the arenas of a batch have in common.
pub struct Setup {
    pub teams: Vec<Team>,
    /// RocketSim's index of each pad, in the row's order. The two orders differ.
    pads: [usize; PADS],
    /// By RocketSim's index.
    large: Vec<bool>,
}

impl Setup {
    pub fn new(teams: Vec<Team>, pads: &[[f32; 2]; PADS]) -> Self {
        let layout = Arena::new(GameMode::Soccar).get_all_boost_pad_configs();
        let pads = pads.map(|[x, y]| {
            let gap = |i: &usize| (layout[*i].pos.x - x).hypot(layout[*i].pos.y - y);
            let nearest = (0..layout.len()).min_by(|a, b| gap(a).total_cmp(&gap(b)));
            nearest.expect("a soccar arena has pads")
        });
        let large = layout.iter().map(|pad| pad.is_big).collect();
        Self { teams, pads, large }
    }
}

pub struct Pitch {
    arena: Arena,
    seed: u64,
    /// The physics failed. The row reads NaN until the next load, which builds a new arena.
    broken: bool,
}

impl Pitch {
    pub fn new(setup: &Setup, seed: u64) -> Self {
        let config = ArenaConfig::new(GameMode::Soccar).with_rng_seed(seed);
        let mut arena = Arena::new_with_config(config);
        for &team in &setup.teams {
            arena.add_car(team, CarBodyConfig::OCTANE);
        }
        Self {
            arena,
            seed,
            broken: false,
        }
    }

    pub fn load(&mut self, setup: &Setup, row: &mut [f32]) {
        if self.broken {
            *self = Self::new(setup, self.seed);
        }
        self.guarded(setup, row, |arena, row| {
            set_rules(arena, setup, row);
            arena.set_ball_state(row::read_ball(row));
            for (index, car) in row[CARS_AT..].chunks_exact(CAR_WIDTH).enumerate() {
                arena.reset_car_transient_contacts(index);
                arena.set_car_state_full(index, row::read_car(car));
                set_controls(arena, index, car);
            }
            for (&pad, &cooldown) in setup.pads.iter().zip(&row[PADS_AT..]) {
                let mut state = BoostPadState::DEFAULT;
                state.cooldown = cooldown;
                arena.set_boost_pad_state(pad, state);
            }
            arena.clear_persistent_manifolds();
            for index in 0..arena.num_cars() {
                arena.refresh_car_contacts(index);
            }
        });
    }

    pub fn step(&mut self, setup: &Setup, row: &mut [f32], ticks: u32, delays: &[u32]) {
        self.guarded(setup, row, |arena, row| {
            for tick in 0..=ticks {
                let cars = row[CARS_AT..].chunks_exact(CAR_WIDTH);
                for (index, car) in cars.enumerate().filter(|(index, _)| delays[*index] == tick) {
                    set_controls(arena, index, car);
                }
                if tick < ticks {
                    let now = row[row::TICK] + (tick + 1) as f32;
                    play_tick(arena, setup, &mut row[CARS_AT..], now);
                    // At every tick, since a fast ball can be out of the net again by the last.
                    let y = arena.get_ball_state().phys.pos.y;
                    if y.abs() > GOAL_LINE_Y {
                        row[row::GOAL] = y.signum();
                    }
                }
            }
        });
    }

    /// Runs `change` and copies the arena into the row. A fault spoils this match alone.
    fn guarded(
        &mut self,
        setup: &Setup,
        row: &mut [f32],
        change: impl FnOnce(&mut Arena, &mut [f32]),
    ) {
        let finite = row.iter().fold(true, |all, x| all & x.is_finite());
        self.broken = self.broken
            || !finite
            || catch_unwind(AssertUnwindSafe(|| change(&mut self.arena, row))).is_err();
        if self.broken {
            row[..PADS_AT].fill(f32::NAN);
            return;
        }
        row::write_ball(row, self.arena.get_ball_state());
        for (&pad, cooldown) in setup.pads.iter().zip(&mut row[PADS_AT..]) {
            *cooldown = self.arena.get_boost_pad_state(pad).cooldown;
        }
        for (index, car) in row[CARS_AT..].chunks_exact_mut(CAR_WIDTH).enumerate() {
            row::write_car(car, self.arena.get_car_state(index));
        }
    }
}

fn set_rules(arena: &mut Arena, setup: &Setup, row: &[f32]) {
    let mut mutators = MutatorConfig::new(GameMode::Soccar);
    mutators.gravity *= row[row::GRAVITY];
    mutators.boost_used_per_second *= row[row::BOOST_CONSUMPTION];
    arena.set_mutator_config(mutators);
    let cars = row[CARS_AT..].chunks_exact(CAR_WIDTH);
    let bodies = cars.map(|car| row::read_body(car, row[row::DODGE_DEADZONE]));
    let present = (0..arena.num_cars()).map(|index| arena.get_car_info(index).config);
    if !bodies.clone().eq(present) {
        arena.remove_cars();
        for (&team, body) in setup.teams.iter().zip(bodies) {
            arena.add_car(team, body);
        }
    }
}

fn set_controls(arena: &mut Arena, index: usize, car: &[f32]) {
    let controls = std::array::from_fn(|i| car[row::CONTROLS + i]);
    arena.set_car_controls(index, CarControls::from_floats(controls, 0.5));
}

/// A stall gives no torque. RocketSim 3 would go on with that of the car's last flip.
fn prepare_stall(arena: &mut Arena, index: usize) {
    const NO_DIRECTION: f32 = 0.1;
    let held = arena.get_car_controls(index);
    let cancels = held.yaw != 0.0 && (held.yaw + held.roll).abs() < NO_DIRECTION;
    if held.jump && cancels && held.pitch.abs() < NO_DIRECTION {
        let car = arena.get_car_state(index);
        if !car.has_flipped && !car.is_on_ground() && car.flip_rel_torque != Vec3A::ZERO {
            arena.edit_car_state_full(index, |car| car.flip_rel_torque = Vec3A::ZERO);
        }
    }
}

/// `now` is the match's tick once this one has been played.
fn play_tick(arena: &mut Arena, setup: &Setup, cars: &mut [f32], now: f32) {
    for index in 0..arena.num_cars() {
        prepare_stall(arena, index);
    }
    for event in arena.step_tick() {
        match event {
            ArenaEvent::CarHitBall(hit) => {
                let car = &mut cars[hit.car_idx * CAR_WIDTH..];
                car[row::CONTACTS] += 1.0;
                car[row::TOUCH_TICK] = now;
            }
            ArenaEvent::CarHitCar(hit) => {
                let car = &mut cars[hit.bumper_car_idx * CAR_WIDTH..];
                car[row::DEMOLITIONS] += f32::from(hit.is_demo);
                car[row::BUMPS] += f32::from(!hit.is_demo);
                car[row::BUMP_TICK] = now;
                car[row::BUMP_VICTIM] = hit.victim_car_idx as f32;
            }
            ArenaEvent::CarPickupBoost(pickup) => {
                let car = &mut cars[pickup.car_idx * CAR_WIDTH..];
                let large = setup.large[pickup.boost_pad_idx];
                car[row::SMALL_PADS] += f32::from(!large);
                car[row::LARGE_PADS] += f32::from(large);
            }
            _ => {}
        }
    }
    // RLGym's meaning. RocketSim 3's own count restarts when a jump ends, and runs on the ground.
    for (index, car) in cars.chunks_exact_mut(CAR_WIDTH).enumerate() {
        let jumped = f32::from(arena.get_car_state(index).has_jumped);
        car[row::JUMP_TIME] = (car[row::JUMP_TIME] + TICK_TIME) * jumped;
    }
}
