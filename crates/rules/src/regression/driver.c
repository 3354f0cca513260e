/* The driver. It declares what it needs of the C library under names of its own, so that it gets in
 * the way of nothing that the program declares. */

struct wf_hooks {
    long (*read)(void *, char *, __SIZE_TYPE__);
    long (*write)(void *, const char *, __SIZE_TYPE__);
    void *seek, *close;
};
struct wf_timer { long interval[2], value[2]; };
extern void *wf_stdin __asm__("stdin"), *wf_stdout __asm__("stdout");
void *wf_fopencookie(void *, const char *, struct wf_hooks) __asm__("fopencookie");
void wf_setbuf(void *, char *) __asm__("setbuf");
int wf_fprintf(void *, const char *, ...) __asm__("fprintf");
int wf_dprintf(int, const char *, ...) __asm__("dprintf");
int wf_atexit(void (*)(void)) __asm__("atexit");
void *wf_signal(int, void (*)(int)) __asm__("bsd_signal");
int wf_setitimer(int, const struct wf_timer *, void *) __asm__("setitimer");
void wf_exit(int) __asm__("_exit");

enum { WF_ROWS = sizeof wf_trace / sizeof *wf_trace, WF_MOST_STALLS = 10000, WF_SECONDS = 10 };

static void wf_set(const char *cell, long long value);
static long long wf_value(const char *condition);

/* The row of the step, and its first row that is still to come. */
static int wf_step, wf_next = 1;
static long wf_steps_done, wf_repeats_done, wf_rounds_done, wf_stalls;
/* For each row, one more than the number of the step that has used it last. */
static long wf_used[WF_ROWS];
/* What the step has printed, without white space. */
static char wf_output[1 << 17];
static unsigned long wf_printed;

static int wf_same(const char *a, const char *b) {
    while (*a && *a == *b) a++, b++;
    return *a == *b;
}

__attribute__((unused)) static long long wf_wrap(long long value, int bits, int is_signed) {
    unsigned long long top = (unsigned long long)value << (64 - bits);
    return is_signed ? (long long)top >> (64 - bits) : (long long)(top >> (64 - bits));
}

static void wf_end(int status, const char *why, const char *what) {
    wf_dprintf(2, "%s: %s: %s%s (step %ld)\n", status ? "FAILED" : "passed", WF_PROPERTY, why, what,
               wf_steps_done);
    wf_exit(status);
}

static int wf_is_inside(int row) { return row < WF_ROWS && wf_trace[row].kind != WF_STEP; }

/* The row of the step that follows the one at hand. */
static int wf_following(void) {
    int row = wf_step + 1;
    if (wf_repeats_done + 1 < wf_trace[wf_step].value) return wf_step;
    while (wf_is_inside(row)) row++;
    if (wf_trace[row].value == 0 && wf_rounds_done + 1 < WF_ROUNDS)
        while (!wf_trace[row].name) row--;
    return row;
}

static int wf_first_request(int step) {
    int row = step + 1;
    while (wf_is_inside(row) && wf_trace[row].kind != WF_READ) row++;
    return row;
}

/* Gives cells the values that the step has for them before this row. */
static void wf_set_before(int end) {
    for (int row = wf_next; row < end && wf_is_inside(row); row++)
        if (wf_trace[row].kind == WF_SET && wf_used[row] <= wf_steps_done) {
            wf_used[row] = wf_steps_done + 1;
            wf_set(wf_trace[row].name, wf_trace[row].value);
        }
}

static void wf_compare(int step) {
    unsigned long at = 0;
    if (!WF_COMPARES) return;
    for (int row = step + 1; wf_is_inside(row); row++) {
        const struct wf_row *it = &wf_trace[row];
        if (it->kind == WF_SHOWS && wf_value(it->name) != it->value)
            wf_end(0, "the run has another value of ", it->name);
        for (const char *text = it->name; it->kind == WF_PRINTS && *text; text++)
            if ((unsigned char)*text > ' ' && (at == wf_printed || wf_output[at++] != *text))
                wf_end(0, "the run does not print ", it->name);
    }
    if (at != wf_printed) wf_end(0, "the run prints more", "");
    wf_printed = 0;
}

static void wf_wait(void) {
    static const struct wf_timer timer = {{0, 0}, {WF_SECONDS, 0}};
    wf_setitimer(0, &timer, 0);
}

static void wf_end_step(void) {
    int before = wf_step, following = wf_following();
    int is_repeat = wf_repeats_done + 1 < wf_trace[wf_step].value;
    wf_set_before(WF_ROWS);
    wf_rounds_done += !is_repeat && following <= before;
    wf_repeats_done = is_repeat ? wf_repeats_done + 1 : 0;
    wf_step = following, wf_next = following + 1, wf_stalls = 0, wf_steps_done++;
    wf_set_before(wf_first_request(wf_step));
    wf_steps_done--;
    wf_compare(before);
    if (wf_trace[wf_step].value == 0)
        wf_end(WF_COMPARES, WF_COMPARES ? "the run is still that of the trace" : "no error is reached", "");
    wf_steps_done++;
    wf_wait();
}

/* The program has ended, or it hangs. */
static void wf_stop(void) {
    wf_end_step();
    wf_end(0, "the run ends before the trace does", "");
}

static void wf_time_out(int number) { (void)number, wf_stop(); }

/* The step's next row for a source, or the next step's if that starts with it. */
static const struct wf_row *wf_take(const char *source, int must_be_next) {
    for (;; wf_end_step()) {
        int is_next = 1, first;
        for (int row = wf_next; wf_is_inside(row); row++) {
            if (wf_trace[row].kind != WF_READ || wf_used[row] > wf_steps_done) continue;
            if (wf_same(wf_trace[row].name, source)) {
                if (must_be_next && !is_next) return 0;
                wf_set_before(row);
                wf_used[row] = wf_steps_done + 1;
                if (is_next) wf_next = row + 1;
                return &wf_trace[row];
            }
            is_next = 0;
        }
        first = wf_first_request(wf_following());
        if (!(wf_is_inside(first) && wf_same(wf_trace[first].name, source)) && ++wf_stalls < WF_MOST_STALLS)
            return 0;
    }
}

/* A source of which the step says nothing keeps its last value. */
__attribute__((unused)) static long long wf_read(const char *source) {
    const struct wf_row *found = wf_take(source, 0);
    for (int row = wf_next - 1; !found && row > 0; row--)
        if (wf_trace[row].kind == WF_READ && wf_same(wf_trace[row].name, source)) found = &wf_trace[row];
    return found ? found->value : 0;
}

__attribute__((unused)) static void wf_access(const char *variable) { wf_take(variable, 0); }

static long wf_type(void *cookie, char *buffer, __SIZE_TYPE__ size) {
    static const char *rest = "";
    (void)cookie, (void)size;
    if (!*rest) {
        const struct wf_row *found = wf_take("<stdin>", 0);
        if (!found || !found->text) return 0;
        rest = found->text;
    }
    *buffer = *rest++;
    return 1;
}

static long wf_print(void *cookie, const char *text, __SIZE_TYPE__ size) {
    (void)cookie;
    for (__SIZE_TYPE__ at = 0; at < size; at++)
        if ((unsigned char)text[at] > ' ' && wf_printed < sizeof wf_output) wf_output[wf_printed++] = text[at];
    return (long)size;
}

static void wf_begin(void) {
    struct wf_hooks hooks = {wf_type, wf_print, 0, 0};
    wf_setbuf(wf_stdin = wf_fopencookie(0, "r", hooks), 0);
    wf_setbuf(wf_stdout = wf_fopencookie(0, "w", hooks), 0);
    wf_atexit(wf_stop);
    wf_signal(14 /* SIGALRM */, wf_time_out);
    wf_wait();
}
