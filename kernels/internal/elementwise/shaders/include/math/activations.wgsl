// Activations and erf. Their tails fall like e^-u, which multiplies a rounding error in u by u.
// So u is formed as an exact part and a small rest.
#pragma once
#include "exponential.wgsl"

// The sigmoid of an argument that has the sign of x, given e^-|argument|.
fn sigmoid_from_tail(x: Floats, tail: Floats) -> Floats { return select(vec4(1.0), tail, x < vec4(0.0)) / (1.0 + tail); }

fn math_sigmoid(x: Floats) -> Floats { return sigmoid_from_tail(x, math_exp(-abs(x))); }

// Far below zero the gate is 0, and x may be infinite.
fn gated(x: Floats, gate: Floats) -> Floats { return select(x * gate, vec4(0.0), x < vec4(-128.0)); }

fn math_silu(x: Floats) -> Floats { return gated(x, math_sigmoid(x)); }

// The tanh form, written as x * sigmoid(A * x + B * x³). The short parts of A and B give an exact
// sum at multiples of 1/8.
const GELU_A = 1.5957691216057308;
const GELU_B = 0.07135481627260025;
const GELU_A_HIGH = 1.59375;
const GELU_B_HIGH = 0.0703125;

fn math_gelu(x: Floats) -> Floats {
    let size = min(abs(x), vec4(10.5));
#ifdef ROUGH
    return gated(x, sigmoid_from_tail(x, exp2(size * (-GELU_A * LOG2_E - GELU_B * LOG2_E * size * size))));
#else
    let near = round(size * 8.0) * 0.125;
    let square = near * near;
    let exact = near * (GELU_A_HIGH + GELU_B_HIGH * square);
    let slope = GELU_A + GELU_B * (size * (size + near) + square);
    let rest = (size - near) * slope + near * ((GELU_A - GELU_A_HIGH) + (GELU_B - GELU_B_HIGH) * square);
    return gated(x, sigmoid_from_tail(x, exp_of_sum(-exact, -rest)));
#endif
}

// erfc(|x| * scale), where scale² is given exactly. The polynomial is a minimax fit of
// erfc(z) * e^(z²) / t, for z up to 10.2.
fn erf_tail(x: Floats, scale: f32, scale_squared: f32) -> Floats {
    let size = min(abs(x), vec4(10.2 / scale));
    let t = 1.0 / (1.0 + 0.5 * scale * size);
    let s = t - 0.5;
    let high = -0.103013664 + s * (0.097315446 + s * (0.04678251 + s * (-0.06756624 + s * 0.011350387)));
    let fit = 0.51079136 + s * (0.68716085 + s * (0.55894274 + s * (0.14574707 + s * (-0.17201567 + s * high))));
#ifdef ROUGH
    return t * fit * math_exp(-scale_squared * size * size);
#else
    let near = leading_half(size);
    return t * fit * exp_of_sum(-scale_squared * near * near, scale_squared * (near - size) * (near + size));
#endif
}

fn math_erf(x: Floats) -> Floats {
    let s = x * x;
    let high = -0.02685353 + s * (0.005187666 + s * (-0.00080035726 + s * 0.00007829829));
    let small = x * (1.12837917 + s * (-0.37612626 + s * (0.11283581 + s * high)));
    return nan_where(is_nan(x), select(with_sign_of(x, 1.0 - erf_tail(x, 1.0, 1.0)), small, abs(x) < vec4(1.0)));
}

fn math_gelu_erf(x: Floats) -> Floats {
    let tail = 0.5 * erf_tail(x, 0.7071067811865476, 0.5);
    return gated(x, select(1.0 - tail, tail, x < vec4(0.0)));
}
