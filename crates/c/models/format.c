/* The `printf` family. The `put` models see the variables of `format_into`, which calls them. */

/* Stream 0 is the buffer `to`, 1 is standard output, and 2 is standard error. */
static int format_into(char *const to, const size_t size, const int stream) {
    size_t at = 0;
    put_all();
    if (stream == 0 && size > 0) to[at < size ? at : size - 1] = 0;
    if (at > -1U / 2) refuse("formatted text whose length does not fit an `int`");
    return at;
}

static void put(const char c) {
    if (stream != 0) print(stream, c);
    else if (at < size) to[at] = c;
    at++;
}

/* Fills a field of `width` characters in which `used` are taken. */
static void put_padding(const char c, const int width, const size_t used) {
    if (width > 0)
        for (size_t i = used; i < width; i++) put(c);
}

/* The flags are 1 for `-`, 2 for `0`, 4 for `+`, 8 for a space and 16 for `#`. */
static void put_character(const char c, const int flags, const int width) {
    if (!(flags & 1)) put_padding(' ', width, 1);
    put(c);
    if (flags & 1) put_padding(' ', width, 1);
}

static void put_string(const char *text, const int flags, const int width, const int precision) {
    size_t length = strnlen(text, precision < 0 ? (size_t)-1 : precision);
    if (!(flags & 1)) put_padding(' ', width, length);
    for (size_t i = 0; i < length; i++) put(text[i]);
    if (flags & 1) put_padding(' ', width, length);
}

/* `bits` is unsigned, and is taken for a signed number if the letter says so. */
static void put_number(element bits, const char letter, const int flags, const int width, const int precision) {
    char digits[3 * sizeof(element)], sign = 0;
    if (letter == 'd' || letter == 'i') {
        sign = bits > (element)-1 / 2 ? '-' : flags & 4 ? '+' : flags & 8 ? ' ' : 0;
        bits = sign == '-' ? -bits : bits;
    }
    _Bool has_prefix = flags & 16 && (letter == 'x' || letter == 'X') && bits;
    _Bool has_zero = flags & 16 && letter == 'o';
    int count = 0;
    while (bits) {
        int digit = letter == 'o' ? bits % 8 : letter == 'x' || letter == 'X' ? bits % 16 : bits % 10;
        bits = letter == 'o' ? bits / 8 : letter == 'x' || letter == 'X' ? bits / 16 : bits / 10;
        digits[count++] = digit + (digit < 10 ? '0' : letter == 'x' ? 'a' - 10 : 'A' - 10);
    }
    if (has_zero || (count == 0 && precision != 0)) digits[count++] = '0';
    size_t used = (size_t)(precision > count ? precision : count) + (sign != 0) + 2 * has_prefix;
    if (!(flags & 1) && !(flags & 2 && precision < 0)) put_padding(' ', width, used);
    if (sign) put(sign);
    if (flags & 16 && has_prefix) put('0'), put(letter);
    if (!(flags & 1) && flags & 2 && precision < 0) put_padding('0', width, used);
    put_padding('0', precision, count);
    while (count > 0) put(digits[--count]);
    if (flags & 1) put_padding(' ', width, used);
}

/* For a format or arguments that only a run knows. */
static void put_formatted(const char *format, va_list rest) {
    for (; *format; format++) {
        if (*format != '%' || *++format == '%') {
            put(*format);
            continue;
        }
        int flags = 0, width = 0, precision = -1, bytes = sizeof(int);
        for (;; format++) {
            char c = *format;
            int flag = c == '-' ? 1 : c == '0' ? 2 : c == '+' ? 4 : c == ' ' ? 8 : c == '#' ? 16 : 0;
            if (!flag) break;
            flags |= flag;
        }
        if (*format == '*') {
            width = __builtin_va_arg(rest, int);
            format++;
            if (width < 0) flags |= 1, width = -width;
        } else {
            while (*format >= '0' && *format <= '9') width = 10 * width + (*format++ - '0');
        }
        if (*format == '.' && *++format == '*') {
            precision = __builtin_va_arg(rest, int);
            format++;
        } else if (format[-1] == '.') {
            precision = 0;
            while (*format >= '0' && *format <= '9') precision = 10 * precision + (*format++ - '0');
        }
        if (*format == 'h') bytes = *++format == 'h' ? (format++, 1) : 2;
        else if (*format == 'l') bytes = *++format == 'l' ? (format++, 8) : sizeof(long);
        else if (*format == 'z' || *format == 't') bytes = sizeof(size_t), format++;
        else if (*format == 'j') bytes = 8, format++;
        char letter = *format;
        if (letter == 'd' || letter == 'i' || letter == 'u' || letter == 'o' || letter == 'x' || letter == 'X') {
            unsigned long long bits = bytes == 8 ? __builtin_va_arg(rest, unsigned long long)
                : bytes > sizeof(int) ? __builtin_va_arg(rest, unsigned long) : __builtin_va_arg(rest, unsigned);
            unsigned long long top = bytes == 1 ? 0x80 : bytes == 2 ? 0x8000 : bytes == 4 ? 0x80000000 : 1ULL << 63;
            bits &= 2 * top - 1;
            if (letter == 'd' || letter == 'i') bits = (bits ^ top) - top;
            put_number(bits, letter, flags, width, precision);
        } else if (letter == 'c' && format[-1] != 'l') {
            put_character(__builtin_va_arg(rest, int), flags, width);
        } else if (letter == 's' && format[-1] != 'l') {
            put_string(__builtin_va_arg(rest, const char *), flags, width, precision);
        } else {
            refuse("a format with a conversion other than of integers, characters and strings");
        }
    }
}
