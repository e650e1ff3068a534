// The functions that an expression calls. USES_X says that it calls one of x.wgsl.
#pragma once
#include "arithmetic.wgsl"

// The compiler can't tell that this changes nothing, so it can't fuse or regroup across it.
fn hidden(x: Floats) -> Floats { return floats_of(bits_of(x) + vec4(params.zero)); }

// Nor can it tell that this gives the same as that.
fn hidden_otherwise(x: Floats) -> Floats { return floats_of(bits_of(x) ^ vec4(params.zero)); }

#ifdef USES_EXACT
#include "exact.wgsl"
#endif
#ifdef USES_EXPONENTIAL
#include "exponential.wgsl"
#endif
#ifdef USES_POWER
#include "power.wgsl"
#endif
#ifdef USES_TRIGONOMETRY
#include "trigonometry.wgsl"
#endif
#ifdef USES_ACTIVATIONS
#include "activations.wgsl"
#endif
