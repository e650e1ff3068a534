// Package browser is the driver on JavaScript's navigator.gpu, for GOOS=js.
//
// Its methods wait for promises, so they deadlock inside a js.Func: start a goroutine there.
// WebGPU reports most errors late. Those of Write, Submit and NewBindGroup come back from the
// next Wait or Read.
package browser
