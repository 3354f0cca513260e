/* Lines and words from standard input, the command line, and memory that takes any values. */

static char *read_line(char *line, const int size) {
    int length = 0;
    while (length + 1 < size) {
        int c = getchar();
        if (c < 0 && length == 0) return 0;
        if (c < 0) break;
        line[length++] = c;
        if (c == '\n') break;
    }
    if (size <= 0) return 0;
    line[length] = 0;
    return line;
}

char *gets(char *line) {
    size_t length = 0;
    int c;
    while ((c = getchar()) >= 0 && c != '\n') line[length++] = c;
    if (c < 0 && length == 0) return 0;
    line[length] = 0;
    return line;
}

static _Bool is_space(const int c) {
    return c == ' ' || (c >= '\t' && c <= '\r');
}

/* Gives 1, or EOF. More white space than one character would have no effect at all. */
static int read_word(char *word, const size_t most) {
    int c = getchar();
    if (is_space(c)) {
        c = getchar();
        __VERIFIER_assume(!is_space(c));
    }
    if (c < 0) return -1;
    size_t length = 0;
    do {
        word[length++] = c;
        c = length < most ? getchar() : -1;
    } while (c >= 0 && !is_space(c));
    word[length] = 0;
    if (c >= 0) put_back(c);
    return 1;
}

/* `roots`, if it is given, keeps all this memory from counting as a leak. */
static char **command_line(const int count, char ***const roots) {
    char **words = alloca(((size_t)count + 1) * sizeof(char *));
    if (roots) roots[0] = words, roots[1] = alloca(count * sizeof(char *));
    for (int i = 0; i < count; i++) {
        int length = input("argv length", (int)0);
        __VERIFIER_assume(length >= 0);
        char *word = alloca((size_t)length + 1);
        for (int j = 0; j < length; j++) {
            word[j] = input("argv character", (char)0);
            __VERIFIER_assume(word[j]);
        }
        word[length] = 0;
        words[i] = word;
        if (roots) roots[1][i] = word;
    }
    words[count] = 0;
    return words;
}

static void havoc(element *start, const size_t size) {
    for (size_t i = 0; i < size / sizeof(element); i++) start[i] = input("__CPROVER_havoc_slice", (element)0);
}

static _Bool probe_reading(const void *start, const size_t size) {
    const unsigned char *bytes = start;
    if (size > 0) (void)(bytes[0] + bytes[size - 1]);
    return 1;
}

static _Bool probe_writing(void *start, const size_t size) {
    unsigned char *bytes = start;
    if (size > 0) bytes[0] += 0, bytes[size - 1] += 0;
    return 1;
}
