//! Rule systems: programs that spend their life in a loop that reads an input and reacts to it.
//!
//! Internal to Wherefore: the API may change in any release.
