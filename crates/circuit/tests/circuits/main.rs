mod abc;
mod btor2;
mod floats;
mod operators;
mod random;
mod transformations;
