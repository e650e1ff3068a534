package kernels

import "github.com/prewgsl/prewgsl/jit"

// RMSNorm records dst = x / sqrt(mean(x²) + eps) * weight, with the mean over the last axis.
func RMSNorm(b *jit.Batch, dst, x, weight Tensor, eps float32) {
	Eval(b, dst, "x * inverseSqrt(row_mean(f32(x) * x) + eps) * weight", Operands{"x": x, "weight": weight, "eps": eps})
}

// LayerNorm records dst = (x - mean) / sqrt(variance + eps) * weight + bias, over the last axis.
func LayerNorm(b *jit.Batch, dst, x, weight, bias Tensor, eps float32) {
	Eval(b, dst, "(x - row_mean(x)) * inverseSqrt(row_mean(pow(x - row_mean(x), 2)) + eps) * weight + bias",
		Operands{"x": x, "weight": weight, "bias": bias, "eps": eps})
}

// SoftMax records dst = exp(x) / sum(exp(x)) over the last axis, without overflow.
func SoftMax(b *jit.Batch, dst, x Tensor) {
	expression := "exp(x - row_max(x)) / row_sum(exp(x - row_max(x)))"
	if !x.view.Type.Float() {
		expression = "let e = exp(round(x) - row_max(x)); e / row_sum(e)" // Unlike integers, rounded ones don't wrap.
	}
	Eval(b, dst, expression, Operands{"x": x})
}

// SwiGLU records dst = silu(gate) * up.
func SwiGLU(b *jit.Batch, dst, gate, up Tensor) {
	Eval(b, dst, "silu(gate) * up", Operands{"gate": gate, "up": up})
}
