// The functions that an expression calls. USES_X says that it calls one of x.wgsl.
#pragma once
#include "arithmetic.wgsl"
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
