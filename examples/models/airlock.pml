/* An airlock with two doors. A door asks the controller before it opens, and reports when it has
 * closed. The controller has a planted bug: after a time-out it assumes that the door has closed.
 * Check with -D FIXED to see it wait instead.
 */
mtype = { ask, grant, closed };

chan to_controller = [4] of { mtype, byte };
chan to_door[2] = [0] of { mtype };
bool is_open[2];

active [2] proctype Door() {
    do
    :: to_controller!ask, _pid;
       to_door[_pid]?grant;
       is_open[_pid] = true;
       assert(!is_open[1 - _pid]);
       is_open[_pid] = false;
       to_controller!closed, _pid
    od
}

active proctype Controller() {
    byte door;
    do
    :: to_controller??ask, door;
       to_door[door]!grant;
       if
       :: to_controller??closed, eval(door)
#ifndef FIXED
       :: skip /* the timer runs out */
#endif
       fi
    od
}

ltl sealed { [] !(is_open[0] && is_open[1]) }
ltl served { []<> is_open[0] }
