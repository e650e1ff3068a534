//go:build js && wasm

// Command tool is gen as WebAssembly, for the Vite plugin. It defines one function, which src/worker.js calls.
package main

import (
	"encoding/json"
	"errors"
	"syscall/js"

	"github.com/prewgsl/prewgsl/internal/diag"
	"github.com/prewgsl/prewgsl/internal/gen"
	"github.com/prewgsl/prewgsl/internal/gen/emit"
	"github.com/prewgsl/prewgsl/internal/outfile"
	"github.com/prewgsl/prewgsl/prewgsl"
)

// request and response are described in src/tool.js.
type request struct {
	File, Runtime       string
	Include, Defines    []string
	AllowInvalid, Types bool
	prewgsl.Form
}

type response struct {
	Code     string    `json:"code"`
	Error    *problem  `json:"error,omitempty"`
	Warnings []problem `json:"warnings"`
}

type problem struct {
	diag.Position
	Message string `json:"message"`
	Text    string `json:"text"`
}

func problemOf(err error) problem {
	if d, ok := errors.AsType[*diag.Diagnostic](err); ok {
		return problem{d.Position, d.Message, d.Error()}
	}
	return problem{Message: err.Error()}
}

func generate(text string) response {
	var r request
	if err := json.Unmarshal([]byte(text), &r); err != nil {
		return response{Error: new(problemOf(err)), Warnings: []problem{}}
	}
	plan, err := gen.Prepare(gen.Options{
		Files: []string{r.File}, IncludeDirs: r.Include, Defines: r.Defines, Form: r.Form, AllowInvalid: r.AllowInvalid,
		Lang: "js", Output: r.File + ".js", Script: emit.ScriptOptions{Runtime: r.Runtime},
	})
	result := response{Warnings: []problem{}}
	for i := range plan.Warnings {
		result.Warnings = append(result.Warnings, problemOf(&plan.Warnings[i]))
	}
	if err != nil {
		result.Error = new(problemOf(err))
		return result
	}
	types, module := plan.Files[0], plan.Files[1]
	if result.Code = string(module.Data); r.Types {
		if err = outfile.Check(plan.Inputs, types); err == nil {
			_, err = types.Write()
		}
		if err != nil {
			result.Warnings = append(result.Warnings, problemOf(err)) // The page works without its types.
		}
	}
	return result
}

func main() {
	js.Global().Set("prewgsl", js.FuncOf(func(_ js.Value, args []js.Value) any {
		// Reading a file waits for JavaScript, which cannot run until this function has returned.
		go func() {
			text, _ := json.Marshal(generate(args[0].String())) // It holds only strings and numbers.
			args[1].Invoke(string(text))
		}()
		return nil
	}))
	js.Global().Set("prewgslRuntime", emit.JSRuntime())
	select {}
}
