/* compare.h: the three-way comparison of numbers that sorting needs. */
#pragma once

/* -1, 0 or 1. Unlike a subtraction it cannot overflow. It evaluates its arguments twice. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
