// This program prints arithmetic that C leaves to the compiler's support library.
package main

/*
#include <complex.h>

static double through_half(double x) {
#ifdef __FLT16_MAX__
	volatile _Float16 from_float = (float)x, from_double = x;
	return (float)from_float * (float)from_double;
#else
	return x * x;
#endif
}

static double over_itself(double x) {
	volatile double complex wide = x * 1e308 * (1 + I);
	volatile float complex narrow = x * 3e38f * (1 + I);
	return creal(wide / wide) + crealf(narrow / narrow);
}
*/
import "C"

import (
	"fmt"

	_ "github.com/prewgsl/prewgsl/jit"
)

func main() { fmt.Println(C.through_half(1.5), C.over_itself(1)) }
