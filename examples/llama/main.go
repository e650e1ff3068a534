// Llama continues a list of token ids with a Llama model from a GGUF file, always taking the likeliest
// token. It prints the ids that follow, and the speed. With no file it makes a small random model.
//
//	go run . -model Llama-3.2-1B-Instruct-Q4_K_M.gguf -n 32 128000 791 6864 315 9822 374
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"strconv"
	"time"

	"github.com/prewgsl/prewgsl/jit"
)

type options struct {
	model, logits string
	count, repeat int
	plan          bool
}

func main() {
	var o options
	flag.StringVar(&o.model, "model", "", "a GGUF `file` of the Llama architecture")
	flag.StringVar(&o.logits, "logits", "", "write each step's logits to this new `file`, as little-endian f32")
	flag.IntVar(&o.count, "n", 16, "how many tokens to add")
	flag.IntVar(&o.repeat, "repeat", 1, "do it this many times: only the first compiles, and a GPU takes a second to speed up")
	flag.BoolVar(&o.plan, "plan", false, "show the launches of a decoding step")
	flag.Parse()
	log.SetFlags(0)
	if err := run(context.Background(), o, flag.Args(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, o options, args []string, out io.Writer) (err error) {
	if o.count < 1 || o.repeat < 1 {
		return errors.New("-n and -repeat are at least 1")
	}
	m := randomModel()
	if o.model != "" {
		if m, err = readModel(o.model); err != nil {
			return fmt.Errorf("%s: %w", o.model, err)
		}
	}
	if len(args) == 0 {
		args = []string{"1"}
	}
	prompt := make([]int32, len(args))
	for i, arg := range args {
		id, err := strconv.Atoi(arg)
		if err != nil || id < 0 || id >= m.vocabulary {
			return fmt.Errorf("%q is not a token id from 0 to %d", arg, m.vocabulary-1)
		}
		prompt[i] = int32(id)
	}
	var logits io.Writer
	if o.logits != "" {
		if old, err := os.Stat(o.logits); err == nil && old.Size() > 0 {
			return fmt.Errorf("%s exists already", o.logits)
		}
		file, createErr := os.Create(o.logits)
		if createErr != nil {
			return createErr
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		logits = file
	}

	dev, err := jit.Open(jit.Options{})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, dev.Close()) }()
	start := time.Now()
	d, err := newDecoder(dev, m, len(prompt), len(prompt)+o.count-1)
	if err != nil {
		return err
	}
	log.Printf("loaded onto %s in %.2f s", dev.Info().Adapter, time.Since(start).Seconds())
	var ids []any
	for range o.repeat {
		if ids, err = generate(ctx, d, prompt, o.count, logits); err != nil {
			return err
		}
	}
	if last := d.programs[step{1, d.capacity}]; o.plan && last != nil {
		log.Print(last)
	}
	_, err = fmt.Fprintln(out, ids...)
	return err
}

// generate waits for each token before it starts the next, as a program with a sampler has to.
func generate(ctx context.Context, d *decoder, prompt []int32, count int, logits io.Writer) (ids []any, err error) {
	d.length.Set(0)
	start := time.Now()
	for ids = make([]any, 0, count); len(ids) < count; {
		id, err := d.next(ctx, prompt, logits)
		if err != nil {
			return nil, err
		}
		if ids = append(ids, id); len(ids) == 1 {
			report("prompt", len(prompt), start)
			start = time.Now()
		}
		prompt = []int32{id}
	}
	if count > 1 {
		report("decoding", count-1, start)
	}
	return ids, nil
}

func report(what string, tokens int, start time.Time) {
	seconds := time.Since(start).Seconds()
	log.Printf("%s: %d tokens in %.4f s, %.0f tokens/s", what, tokens, seconds, float64(tokens)/seconds)
}
