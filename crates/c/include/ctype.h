#pragma once
static int isdigit(int c) { return c >= '0' && c <= '9'; }
static int islower(int c) { return c >= 'a' && c <= 'z'; }
static int isupper(int c) { return c >= 'A' && c <= 'Z'; }
static int isalpha(int c) { return islower(c) || isupper(c); }
static int isalnum(int c) { return isalpha(c) || isdigit(c); }
static int isxdigit(int c) { return isdigit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }
static int isblank(int c) { return c == ' ' || c == '\t'; }
static int isspace(int c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
static int iscntrl(int c) { return (c >= 0 && c < ' ') || c == 127; }
static int isprint(int c) { return c >= ' ' && c <= '~'; }
static int isgraph(int c) { return c > ' ' && c <= '~'; }
static int ispunct(int c) { return isgraph(c) && !isalnum(c); }
static int tolower(int c) { return isupper(c) ? c + ('a' - 'A') : c; }
static int toupper(int c) { return islower(c) ? c - ('a' - 'A') : c; }
