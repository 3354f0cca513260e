#pragma once
#define M_E 2.718281828459045
#define M_PI 3.141592653589793
#define HUGE_VAL 1e999
#define INFINITY 1e999F
#define NAN (0.0F / 0.0F)
double sqrt(double), fabs(double), floor(double), ceil(double), round(double), trunc(double);
double sin(double), cos(double), tan(double), asin(double), acos(double), atan(double);
double exp(double), log(double), log2(double), log10(double);
double pow(double, double), fmod(double, double), atan2(double, double);
double fmin(double, double), fmax(double, double);
float sqrtf(float), fabsf(float), floorf(float), ceilf(float), powf(float, float);
