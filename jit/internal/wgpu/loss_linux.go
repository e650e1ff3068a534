package wgpu

// loss_linux.c says why dlsym is wrapped.

// #cgo LDFLAGS: -Wl,--wrap=dlsym -ldl
import "C"
