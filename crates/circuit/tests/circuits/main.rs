mod abc;
mod btor2;
mod operators;
mod random;
mod transformations;
