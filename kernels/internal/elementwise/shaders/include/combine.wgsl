// How each reduction combines two values.
#pragma once

// The bits of a value that changes nothing. Only a soft max takes the MAX of floats, and it can start
// from the lowest finite one. Other floats are compared by their ranks: see math/arithmetic.wgsl.
#define NEUTRAL_SUM_f32 0u
#define NEUTRAL_SUM_i32 0u
#define NEUTRAL_SUM_u32 0u
#define NEUTRAL_MAX_f32 0xff7fffffu
#define NEUTRAL_MAX_i32 0x80000000u
#define NEUTRAL_MAX_u32 0u
#define NEUTRAL_MIN_i32 0x7fffffffu
#define NEUTRAL_MIN_u32 0xffffffffu
#define COMBINE_SUM(A, B) A + B
#define COMBINE_MAX(A, B) max(A, B)
#define COMBINE_MIN(A, B) min(A, B)
