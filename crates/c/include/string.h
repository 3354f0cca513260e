#pragma once
#include <stddef.h>
void *memset(void *, int, size_t), *memchr(const void *, int, size_t);
void *memcpy(void *, const void *, size_t), *memmove(void *, const void *, size_t);
int memcmp(const void *, const void *, size_t);
size_t strlen(const char *), strspn(const char *, const char *), strcspn(const char *, const char *);
int strcmp(const char *, const char *), strncmp(const char *, const char *, size_t);
char *strcpy(char *, const char *), *strncpy(char *, const char *, size_t);
char *strcat(char *, const char *), *strncat(char *, const char *, size_t);
char *strchr(const char *, int), *strrchr(const char *, int), *strstr(const char *, const char *);
char *strdup(const char *), *strtok(char *, const char *), *strerror(int);
void *memrchr(const void *, int, size_t), bzero(void *, size_t), explicit_bzero(void *, size_t);
int bcmp(const void *, const void *, size_t), strcoll(const char *, const char *);
int strcasecmp(const char *, const char *), strncasecmp(const char *, const char *, size_t);
size_t strnlen(const char *, size_t);
size_t strlcpy(char *, const char *, size_t), strlcat(char *, const char *, size_t);
char *strpbrk(const char *, const char *), *stpcpy(char *, const char *), *strndup(const char *, size_t);
char *strtok_r(char *, const char *, char **), *strsep(char **, const char *);
