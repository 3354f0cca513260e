/* <string.h> and <strings.h>. */

/* Both regions must be there in full, wherever they differ. */
int memcmp(const void *first, const void *second, const size_t count) {
    const unsigned char *a = first, *b = second;
    int order = 0;
    for (size_t i = 0; i < count; i++) {
        int difference = a[i] - b[i];
        order = order ? order : difference;
    }
    return order;
}

int bcmp(const void *first, const void *second, const size_t count) {
    return memcmp(first, second, count) != 0;
}

void *memchr(const void *start, const unsigned char wanted, const size_t count) {
    const unsigned char *bytes = start;
    size_t i = 0;
    while (i < count && bytes[i] != wanted) i++;
    return i < count ? (void *)(bytes + i) : 0;
}

void *memrchr(const void *start, const unsigned char wanted, const size_t count) {
    const unsigned char *bytes = start;
    size_t i = count;
    while (i > 0 && bytes[i - 1] != wanted) i--;
    return i > 0 ? (void *)(bytes + (i - 1)) : 0;
}

void bzero(element *start, const size_t size) {
    memset(start, 0, size);
}

void explicit_bzero(element *start, const size_t size) {
    memset(start, 0, size);
}

size_t strnlen(const char *text, const size_t most) {
    size_t length = 0;
    while (length < most && text[length]) length++;
    return length;
}

char *strchr(const char *text, const char wanted) {
    size_t i = 0;
    while (text[i] && text[i] != wanted) i++;
    return text[i] == wanted ? (char *)text + i : 0;
}

char *strrchr(const char *text, const char wanted) {
    size_t i = strlen(text);
    while (i > 0 && text[i] != wanted) i--;
    return text[i] == wanted ? (char *)text + i : 0;
}

char *strstr(const char *text, const char *part) {
    for (size_t start = 0;; start++) {
        size_t i = 0;
        while (part[i] && text[start + i] == part[i]) i++;
        if (!part[i]) return (char *)text + start;
        if (!text[start]) return 0;
    }
}

/* How many characters at the start are in the set, or are not. */
static size_t span(const char *text, const char *set, const _Bool are_in) {
    size_t length = 0;
    for (; text[length]; length++) {
        size_t i = 0;
        while (set[i] && set[i] != text[length]) i++;
        if ((set[i] != 0) != are_in) break;
    }
    return length;
}

size_t strspn(const char *text, const char *set) {
    return span(text, set, 1);
}

size_t strcspn(const char *text, const char *set) {
    return span(text, set, 0);
}

char *strpbrk(const char *text, const char *set) {
    size_t i = span(text, set, 0);
    return text[i] ? (char *)text + i : 0;
}

char *strtok_r(char *text, const char *separators, char **rest) {
    char *token = text ? text : *rest;
    token += span(token, separators, 1);
    size_t length = span(token, separators, 0);
    *rest = token + length + (token[length] != 0);
    if (token[length]) token[length] = 0;
    return length ? token : 0;
}

char *strtok(char *text, const char *separators) {
    return strtok_r(text, separators, tokeniser_state());
}

char *strsep(char **rest, const char *separators) {
    char *token = *rest;
    if (!token) return 0;
    size_t length = span(token, separators, 0);
    *rest = token[length] ? token + length + 1 : 0;
    if (token[length]) token[length] = 0;
    return token;
}

char *strncat(char *to, const char *from, const size_t most) {
    char *end = to + strlen(to);
    size_t length = strnlen(from, most);
    memcpy(end, from, length);
    end[length] = 0;
    return to;
}

char *stpcpy(char *to, const char *from) {
    strcpy(to, from);
    return to + strlen(to);
}

size_t strlcpy(char *to, const char *from, const size_t size) {
    size_t length = strlen(from);
    if (size > 0) {
        size_t kept = length < size ? length : size - 1;
        memcpy(to, from, kept);
        to[kept] = 0;
    }
    return length;
}

size_t strlcat(char *to, const char *from, const size_t size) {
    size_t length = strnlen(to, size);
    return length + strlcpy(to + length, from, size - length);
}

char *strndup(const char *text, const size_t most) {
    size_t length = strnlen(text, most);
    char *copy = malloc(length + 1);
    if (copy) {
        for (size_t i = 0; i < length; i++) copy[i] = text[i];
        copy[length] = 0;
    }
    return copy;
}

char *strdup(const char *text) {
    return strndup(text, -1);
}

int strncasecmp(const char *first, const char *second, const size_t most) {
    for (size_t i = 0; i < most; i++) {
        unsigned char a = first[i], b = second[i];
        a = a >= 'A' && a <= 'Z' ? a + 32 : a;
        b = b >= 'A' && b <= 'Z' ? b + 32 : b;
        if (a != b || !a) return a - b;
    }
    return 0;
}

int strcasecmp(const char *first, const char *second) {
    return strncasecmp(first, second, -1);
}

/* A program cannot leave the "C" locale here. */
int strcoll(const char *first, const char *second) {
    return strcmp(first, second);
}
