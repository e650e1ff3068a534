package drivertest

import (
	"fmt"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/jit/internal/driver"
)

// Benchmark times dispatches, transfers and a lone round trip.
func Benchmark(b *testing.B, runtime driver.Runtime) {
	device := Open(b, runtime)
	for _, count := range []int{1, 64, 256, 4096} {
		b.Run(fmt.Sprintf("Dispatch/%d", count), func(b *testing.B) { benchmarkDispatch(b, rig{device, b}, count) })
	}
	if encoder, ok := device.(driver.Encoder); ok {
		for _, count := range []int{1, 8, 32, 96} {
			b.Run(fmt.Sprintf("Encoded/%d", count), func(b *testing.B) { benchmarkEncoded(b, rig{device, b}, encoder, count) })
		}
	}
	b.Run("RoundTrip", func(b *testing.B) {
		r := rig{device, b}
		j := r.job(add, 1)
		commands, word := []driver.Command{j.Command}, make([]byte, 4)
		for b.Loop() {
			r.check(r.Write(j.amounts, 0, word))
			r.check(r.Submit(commands))
			r.check(r.Read(b.Context(), j.data, 0, word))
		}
	})
	for _, size := range []int{64, 64 << 10, 1 << 20, 16 << 20, 128 << 20} {
		benchmarkTransfers(b, device, size)
	}
}

func benchmarkDispatch(b *testing.B, r rig, count int) {
	j := r.job(add, 1, 2)
	commands := make([]driver.Command, count)
	for i := range commands {
		commands[i] = j.withSlot(i % 2)
	}
	r.check(r.Submit(commands))
	r.check(r.Wait(b.Context()))
	b.ReportAllocs()
	b.ResetTimer()
	for range b.N {
		r.check(r.Submit(commands))
	}
	r.check(r.Wait(b.Context()))
	b.StopTimer()

	// On an idle queue, Submit takes only the host's share.
	host := time.Hour
	for range 5 {
		start := time.Now()
		r.check(r.Submit(commands))
		host = min(host, time.Since(start))
		r.check(r.Wait(b.Context()))
	}
	b.ReportMetric(float64(host.Nanoseconds())/float64(count), "host-ns/dispatch")
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*count), "ns/dispatch")
}

// benchmarkEncoded times the host's share of commands that were encoded ahead, each with a pipeline and buffers of its own.
func benchmarkEncoded(b *testing.B, r rig, encoder driver.Encoder, count int) {
	commands := make([]driver.Command, count)
	for i := range commands {
		commands[i] = r.job(add, 1).Command
	}
	host := time.Hour
	for b.Loop() {
		encoded, err := encoder.Encode(commands)
		r.check(err)
		start := time.Now()
		r.check(encoder.SubmitEncoded(encoded, nil))
		host = min(host, time.Since(start))
		r.check(r.Wait(b.Context()))
	}
	b.ReportMetric(float64(host.Nanoseconds()), "host-ns/op")
}

func benchmarkTransfers(b *testing.B, device driver.Device, size int) {
	r := rig{device, b}
	buffer, data, other := r.buffer(size), make([]byte, size), make([]byte, size)
	for i := range data {
		data[i] = byte(i)
	}
	run := func(name string, move func() error) {
		b.Run(fmt.Sprintf("%s/%d", name, size), func(b *testing.B) {
			r := rig{device, b}
			r.check(move())
			b.SetBytes(int64(size))
			b.ResetTimer()
			for range b.N {
				r.check(move())
			}
			r.check(r.Wait(b.Context()))
		})
	}
	run("Memcpy", func() error { copy(other, data); return nil })
	run("Write", func() error { return r.Write(buffer, 0, data) })
	run("Read", func() error { return r.Read(b.Context(), buffer, 0, other) })
}
