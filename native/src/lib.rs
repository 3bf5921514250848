//! Steps a batch of RocketSim arenas into the state array that Python owns.

mod pitch;
mod row;

use std::path::PathBuf;

use numpy::{PyReadonlyArray1, PyReadonlyArray2, PyReadwriteArray2, PyUntypedArrayMethods};
use pyo3::{exceptions::PyValueError, prelude::*};
use rocketsim::Team;

use pitch::{Pitch, Setup};

/// Matches with the same cars. Row `i` of a state array belongs to arena `i`.
#[pyclass]
struct Arenas {
    setup: Setup,
    pitches: Vec<Pitch>,
}

#[pymethods]
impl Arenas {
    #[new]
    fn new(
        meshes: PathBuf,
        seeds: Vec<u64>,
        teams: Vec<u8>,
        pads: [[f32; 2]; row::PADS],
    ) -> PyResult<Self> {
        if !rocketsim::is_initialized() {
            rocketsim::init(meshes, true)?;
        }
        let teams = teams.iter().map(|&team| Team::ALL[usize::from(team != 0)]);
        let setup = Setup::new(teams.collect(), &pads);
        let pitches = seeds.iter().map(|&seed| Pitch::new(&setup, seed)).collect();
        Ok(Self { setup, pitches })
    }

    /// Puts the chosen arenas in the state that their rows describe.
    fn load(
        &mut self,
        py: Python<'_>,
        state: PyReadwriteArray2<f32>,
        which: PyReadonlyArray1<bool>,
    ) -> PyResult<()> {
        self.visit(py, state, which, |_, pitch, setup, row| {
            pitch.load(setup, row);
        })
    }

    /// Plays `ticks` ticks in the chosen arenas. The controls in a car's row take hold after its
    /// count of ticks in `delays`, which has a row for each arena.
    fn advance(
        &mut self,
        py: Python<'_>,
        state: PyReadwriteArray2<f32>,
        which: PyReadonlyArray1<bool>,
        ticks: u32,
        delays: PyReadonlyArray2<u32>,
    ) -> PyResult<()> {
        let cars = self.setup.teams.len();
        if delays.shape() != [self.pitches.len(), cars] || !delays.is_c_contiguous() {
            return Err(PyValueError::new_err("expected a delay for each car"));
        }
        let delays = delays.as_slice()?;
        self.visit(py, state, which, |index, pitch, setup, row| {
            pitch.step(setup, row, ticks, &delays[index * cars..][..cars]);
        })
    }
}

impl Arenas {
    fn visit(
        &mut self,
        py: Python<'_>,
        mut state: PyReadwriteArray2<f32>,
        which: PyReadonlyArray1<bool>,
        work: impl Fn(usize, &mut Pitch, &Setup, &mut [f32]) + Send + Sync,
    ) -> PyResult<()> {
        let (count, width) = (self.pitches.len(), row::width(self.setup.teams.len()));
        if state.shape() != [count, width] || !state.is_c_contiguous() || which.len() != count {
            let message = format!("expected {count} rows of {width} numbers, and {count} flags");
            return Err(PyValueError::new_err(message));
        }
        let rows = state.as_slice_mut()?.chunks_exact_mut(width);
        let which = which.as_slice()?;
        py.detach(|| {
            for (index, (pitch, row)) in self.pitches.iter_mut().zip(rows).enumerate() {
                if which[index] {
                    work(index, pitch, &self.setup, row);
                }
            }
        });
        Ok(())
    }
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add_class::<Arenas>()
}
