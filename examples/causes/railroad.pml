/* The railroad crossing of railroad.sm, without rates. Each d_step is one event, and its label
 * is that event's name. */
mtype = { away, near, crossing, open, closed, broken };

mtype train = away;
mtype gate = open;
mtype car = away;

#define crash (train == crossing && car == crossing)

active proctype Train() {
    do
    :: Ta: d_step { train == away -> train = near }
    :: Tc: d_step { train == near && gate != open -> train = crossing }
    :: Tl: d_step { train == crossing -> train = away }
    od
}

active proctype Gate() {
    do
    :: Gc: d_step { gate == open && train == near -> gate = closed }
    :: Gf: d_step { gate == open && train == near -> gate = broken }
    :: Go: d_step { gate == closed && train == away -> gate = open }
    od
}

active proctype Car() {
    do
    :: Ca: d_step { car == away -> car = near }
    :: Cc: d_step { car == near && gate != closed -> car = crossing }
    :: Cl: d_step { car == crossing -> car = away }
    od
}

ltl no_crash { [] !crash }
