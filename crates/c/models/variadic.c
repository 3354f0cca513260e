/* Variable arguments. The caller fills a slot for each, and an empty one follows the last.
 * `kind` is the size of an integer, or 9 for a pointer, or 10 for a `double`. */

static void pass_integer(va_list slot, const int kind, const unsigned long long bits) {
    slot->kind = kind;
    slot->bits = bits;
}

static void pass_pointer(va_list slot, const int kind, const void *pointer) {
    slot->kind = kind;
    slot->pointer = (void *)pointer;
}

static void pass_real(va_list slot, const int kind, const double real) {
    slot->kind = kind;
    slot->real = real;
}

static void check_slot(va_list slot, const int kind) {
    if (!slot) refuse("a `va_list` that has ended, or that another function has had");
    if (slot->kind == 0) lack_argument();
    if (slot->kind != kind) refuse("a variable argument that is read with another type than it has");
}

static unsigned long long take_integer(va_list slot, const int kind) {
    check_slot(slot, kind);
    return slot->bits;
}

static void *take_pointer(va_list slot, const int kind) {
    check_slot(slot, kind);
    return slot->pointer;
}

static double take_real(va_list slot, const int kind) {
    check_slot(slot, kind);
    return slot->real;
}
