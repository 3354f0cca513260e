/* A goods lift between two floors, as a state machine.
 *
 * It has one planted bug, which -D FIXED takes out: the door button is obeyed too early.
 */
#include <assert.h>
#include <stdbool.h>
#include <stdio.h>

enum Event { CALL_UP = 1, CALL_DOWN, ARRIVED, OPEN_BUTTON, CLOSE_BUTTON, TICK, EMERGENCY, RESET };
enum State { IDLE, LOADING, MOVING, LEVELLING, HALTED };

#define DWELL_TICKS 3

static enum State state = IDLE;
static bool at_top = false;
static bool door_open = false;
static bool motor_on = false;
static int dwell = 0;

static void open_door(void) {
    door_open = true;
    dwell = 0;
    state = LOADING;
    puts("DOOR_OPENS");
}

static void close_door(void) {
    door_open = false;
    state = IDLE;
    puts("DOOR_CLOSES");
}

static void start_motor(void) {
    motor_on = true;
    state = MOVING;
    puts("MOTOR_STARTS");
}

static void stop_motor(void) {
    motor_on = false;
    puts("MOTOR_STOPS");
}

static void react(enum Event event) {
    if (event == EMERGENCY && state != HALTED) {
        if (motor_on)
            stop_motor();
        state = HALTED;
        puts("ALARM");
        return;
    }
    switch (state) {
    case IDLE:
        if ((event == CALL_UP && !at_top) || (event == CALL_DOWN && at_top))
            start_motor();
        else if (event == OPEN_BUTTON)
            open_door();
        break;
    case LOADING:
        if (event == CLOSE_BUTTON)
            close_door();
        else if (event == TICK && ++dwell == DWELL_TICKS)
            close_door();
        break;
    case MOVING:
        if (event == ARRIVED) {
            at_top = !at_top;
            state = LEVELLING;
        }
        break;
    case LEVELLING:
        if (event == TICK) {
            stop_motor();
            open_door();
        } else if (event == OPEN_BUTTON) {
#ifndef FIXED /* The bug: the motor still runs. */
            open_door();
#endif
        }
        break;
    case HALTED:
        if (event == RESET)
            close_door();
        break;
    }
}

int main(void) {
    int event;
    while (scanf("%d", &event) == 1) {
        react(event);
        if (state == IDLE && motor_on) {
        runaway:
            assert(0);
        }
    }
    return 0;
}
