/* A two-hand press, driven by a table of rules. Events wait in a small queue until the clock ticks.
 *
 * It has one planted bug: a full queue drops any event, even the opening of the guard.
 */
#include <stdbool.h>
#include <stdio.h>

typedef enum { TICK, BOTH_HANDS, HANDS_OFF, GUARD_OPENS, GUARD_CLOSES, AT_END } Event;
typedef enum { READY, STROKE, RETURN, UNGUARDED } Mode;

typedef struct {
    Mode from;
    Event event;
    Mode to;
    const char *command;
} Rule;

static const Rule RULES[] = {
    {READY, BOTH_HANDS, STROKE, "RAM_DOWN"},
    {READY, GUARD_OPENS, UNGUARDED, "LOCK"},
    {STROKE, HANDS_OFF, RETURN, "RAM_UP"},
    {STROKE, AT_END, RETURN, "RAM_UP"},
    {STROKE, GUARD_OPENS, UNGUARDED, "LOCK"},
    {RETURN, AT_END, READY, "RAM_STOP"},
    {RETURN, GUARD_OPENS, UNGUARDED, "LOCK"},
    {UNGUARDED, GUARD_CLOSES, RETURN, "RAM_UP"},
};

#define CAPACITY 2

static struct {
    Event items[CAPACITY];
    int head;
    int count;
} queue;

static Mode mode = READY;

extern Event next_event(void);

static void push(Event event) {
    if (queue.count == CAPACITY) {
        puts("OVERRUN"); /* The bug. */
        return;
    }
    queue.items[(queue.head + queue.count) % CAPACITY] = event;
    queue.count++;
}

static Event pop(void) {
    Event event = queue.items[queue.head];
    queue.head = (queue.head + 1) % CAPACITY;
    queue.count--;
    return event;
}

static void dispatch(Event event) {
    for (unsigned i = 0; i < sizeof RULES / sizeof RULES[0]; i++) {
        if (RULES[i].from == mode && RULES[i].event == event) {
            mode = RULES[i].to;
            puts(RULES[i].command);
            return;
        }
    }
}

int main(void) {
    for (;;) {
        Event event = next_event();
        if (event != TICK)
            push(event);
        else
            while (queue.count > 0)
                dispatch(pop());
    }
}
