//! The layout of a state row. `scrim/games/rocket/state.py` defines it and says what each field is.

use rocketsim::consts::{self, TICK_RATE, car::flip};
use rocketsim::{
    BallState, CarBodyConfig, CarControls, CarCore, CarState, Mat3A, PhysState, Vec3A,
};

pub const PADS: usize = 34;
pub const PADS_AT: usize = 9;
pub const TICK: usize = PADS_AT + PADS;
pub const GOAL: usize = TICK + 1;
/// After the scoreboard.
pub const GRAVITY: usize = TICK + 6;
pub const BOOST_CONSUMPTION: usize = TICK + 7;
pub const DODGE_DEADZONE: usize = TICK + 8;
pub const CARS_AT: usize = TICK + 9;

const POSITION: usize = 0;
const VELOCITY: usize = 3;
const SPIN: usize = 6;
const FORWARD: usize = 9;
const RIGHT: usize = 12;
const UP: usize = 15;
const FLIP_TORQUE: usize = 18;
const BOOST: usize = 21;
const BOOST_TIME: usize = 22;
const ON_GROUND: usize = 23;
const SUPERSONIC: usize = 24;
const HANDBRAKE: usize = 25;
const RESPAWN_TIME: usize = 26;
const HOLDING_JUMP: usize = 27;
const IS_JUMPING: usize = 28;
const HAS_JUMPED: usize = 29;
const HAS_DOUBLE_JUMPED: usize = 30;
const HAS_FLIPPED: usize = 31;
pub const JUMP_TIME: usize = 32;
const FLIP_TIME: usize = 33;
const TIME_SINCE_JUMP: usize = 34;
pub const CONTACTS: usize = 35;
pub const DEMOLITIONS: usize = 36;
pub const CONTROLS: usize = 37;
const WHEEL_BITS: usize = 45;
pub const TOUCH_TICK: usize = 46;
pub const BUMPS: usize = 47;
pub const BUMP_TICK: usize = 48;
pub const BUMP_VICTIM: usize = 49;
pub const SMALL_PADS: usize = 50;
pub const LARGE_PADS: usize = 51;
const HITBOX: usize = 52;
pub const CAR_WIDTH: usize = 55;

const STILL_SUPERSONIC: f32 = 2100.0;

/// In the order of `field.HITBOXES`.
const BODIES: [CarBodyConfig; 6] = [
    CarBodyConfig::OCTANE,
    CarBodyConfig::DOMINUS,
    CarBodyConfig::PLANK,
    CarBodyConfig::BREAKOUT,
    CarBodyConfig::HYBRID,
    CarBodyConfig::MERC,
];

pub fn width(cars: usize) -> usize {
    CARS_AT + cars * CAR_WIDTH
}

fn vector(fields: &[f32], at: usize) -> Vec3A {
    Vec3A::from_slice(&fields[at..])
}

fn read_motion(fields: &[f32], rot_mat: Mat3A) -> PhysState {
    PhysState {
        pos: vector(fields, POSITION),
        vel: vector(fields, VELOCITY),
        ang_vel: vector(fields, SPIN),
        rot_mat,
    }
}

/// RocketSim 3 applies the limits only when the next tick begins. The game reports what is left.
fn write_motion(fields: &mut [f32], phys: &PhysState, max_speed: f32, max_spin: f32) {
    let velocity = phys.vel.clamp_length_max(max_speed);
    let spin = phys.ang_vel.clamp_length_max(max_spin);
    phys.pos.write_to_slice(&mut fields[POSITION..]);
    velocity.write_to_slice(&mut fields[VELOCITY..]);
    spin.write_to_slice(&mut fields[SPIN..]);
}

pub fn read_ball(row: &[f32]) -> BallState {
    BallState {
        phys: read_motion(row, Mat3A::IDENTITY),
        ..BallState::DEFAULT
    }
}

pub fn write_ball(row: &mut [f32], ball: &BallState) {
    use consts::ball::{MAX_ANG_SPEED, MAX_SPEED};
    write_motion(row, &ball.phys, MAX_SPEED, MAX_ANG_SPEED);
}

pub fn read_body(car: &[f32], dodge_deadzone: f32) -> CarBodyConfig {
    let mut body = BODIES[car[HITBOX] as usize];
    body.dodge_deadzone = dodge_deadzone;
    body
}

pub fn read_car(car: &[f32]) -> CarState {
    let flag = |at: usize| car[at] > 0.0;
    let axes = Mat3A::from_cols(vector(car, FORWARD), vector(car, RIGHT), vector(car, UP));
    let is_flipping = flag(HAS_FLIPPED) && car[FLIP_TIME] < flip::TORQUE_TIME;
    // RocketSim 3 counts from a flip's start and then again from its end, and locks the pitch
    // while that count is low. The row counts on from the start, and is 0 with no flip.
    let flip_time = match (flag(HAS_FLIPPED), is_flipping) {
        (_, true) => car[FLIP_TIME],
        (true, false) => car[FLIP_TIME] - flip::TORQUE_TIME,
        (false, false) => flip::TORQUE_TIME + flip::PITCHLOCK_EXTRA_TIME,
    };
    let mut state = CarState::from(CarCore {
        phys: read_motion(car, axes),
        flip_rel_torque: vector(car, FLIP_TORQUE),
        boost: car[BOOST],
        is_demoed: flag(RESPAWN_TIME),
        demo_respawn_timer: car[RESPAWN_TIME],
        is_jumping: flag(IS_JUMPING),
        has_jumped: flag(HAS_JUMPED),
        has_double_jumped: flag(HAS_DOUBLE_JUMPED),
        has_flipped: flag(HAS_FLIPPED),
        is_flipping,
        jump_ticks: (car[JUMP_TIME] * TICK_RATE).round() as u32,
        flip_time,
        air_time_since_jump: car[TIME_SINCE_JUMP],
        ..CarCore::DEFAULT
    });
    // A car stays supersonic for a while, a little under the speed at which it became so.
    state.is_supersonic |= flag(SUPERSONIC) && state.phys.vel.length() >= STILL_SUPERSONIC;
    state.is_boosting = flag(BOOST_TIME);
    state.boosting_time = car[BOOST_TIME];
    state.handbrake_val = car[HANDBRAKE];
    state.set_prev_controls(CarControls::DEFAULT.with_jump(flag(HOLDING_JUMP)));
    state
}

pub fn write_car(car: &mut [f32], state: &CarState) {
    use consts::car::{MAX_ANG_SPEED, MAX_SPEED};
    write_motion(car, &state.phys, MAX_SPEED, MAX_ANG_SPEED);
    let axes = &state.phys.rot_mat;
    axes.x_axis.write_to_slice(&mut car[FORWARD..]);
    axes.y_axis.write_to_slice(&mut car[RIGHT..]);
    axes.z_axis.write_to_slice(&mut car[UP..]);
    let torque = state.flip_rel_torque;
    torque.write_to_slice(&mut car[FLIP_TORQUE..]);
    car[BOOST] = state.boost;
    car[BOOST_TIME] = state.boosting_time;
    car[ON_GROUND] = state.is_on_ground().into();
    let wheels = state.wheels_with_contact().iter().rev();
    car[WHEEL_BITS] = wheels.fold(0.0, |bits, hit| 2.0 * bits + f32::from(hit.is_some()));
    car[SUPERSONIC] = state.is_supersonic.into();
    car[HANDBRAKE] = state.handbrake_val;
    car[RESPAWN_TIME] = state.demo_respawn_timer;
    car[HOLDING_JUMP] = state.prev_controls().jump.into();
    car[IS_JUMPING] = state.is_jumping.into();
    car[HAS_JUMPED] = state.has_jumped.into();
    car[HAS_DOUBLE_JUMPED] = state.has_double_jumped.into();
    car[HAS_FLIPPED] = state.has_flipped.into();
    let flip_done = f32::from(!state.is_flipping) * flip::TORQUE_TIME;
    car[FLIP_TIME] = (flip_done + state.flip_time) * car[HAS_FLIPPED];
    car[TIME_SINCE_JUMP] = state.air_time_since_jump;
}
