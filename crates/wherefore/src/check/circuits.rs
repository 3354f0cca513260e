//! Writes a circuit for other tools.

use wherefore_circuit::{Circuit, export};
use wherefore_system::Failure;

use crate::job::Job;

/// `left_out` has the ids of the properties that are none of its bad conditions.
pub(crate) fn write_circuit(
    job: &Job,
    circuit: &Circuit,
    left_out: &[String],
) -> Result<(), Failure> {
    if let Some(path) = &job.options.circuits.export_aiger {
        job.write(path, export::aiger(circuit, &job.budget)?);
    }
    if let Some(path) = &job.options.circuits.export_btor2 {
        job.write(path, export::btor2(circuit, &job.budget)?);
    }
    if !left_out.is_empty() {
        job.remark(format!("the circuit has no bad state for: {}", left_out.join(", ")));
    }
    Ok(())
}
