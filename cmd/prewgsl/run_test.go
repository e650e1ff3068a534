package main

import (
	"bufio"
	"bytes"
	"image"
	"image/color"
	"image/png"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

const mirrorShader = `@group(0) @binding(0) var src: texture_2d<f32>;
@group(0) @binding(1) var dst: texture_storage_2d<FORMAT, write>;
@compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    textureStore(dst, id.xy, textureLoad(src, vec2(1 - id.x, id.y), 0));
}`

func TestRunTakesAndSavesImages(t *testing.T) {
	pair := func(left, right color.Color, deep bool) image.Image {
		var img interface {
			image.Image
			Set(x, y int, c color.Color)
		} = image.NewNRGBA(image.Rect(0, 0, 2, 1))
		if deep {
			img = image.NewNRGBA64(img.Bounds())
		}
		img.Set(0, 0, left)
		img.Set(1, 0, right)
		return img
	}
	encoded := func(img image.Image) string {
		var file bytes.Buffer
		if err := png.Encode(&file, img); err != nil {
			t.Fatal(err)
		}
		return file.String()
	}
	faint, blue, fine := color.NRGBA{R: 255, G: 51, A: 1}, color.NRGBA{B: 255, A: 255}, color.NRGBA64{R: 1, G: 40000, A: 9}
	indexed := image.NewPaletted(image.Rect(0, 0, 2, 1), color.Palette{faint, blue})
	indexed.Pix[1] = 1
	files := map[string]string{
		"main.wgsl": mirrorShader, "plain.png": encoded(pair(faint, blue, false)), "indexed.png": encoded(indexed),
		"deep.png": encoded(pair(fine, blue, true)), "photo.png": "\xff\xd8\xff", "notes.png": "mine",
	}
	files["rgb.npy"] = "\x93NUMPY\x01\x00\x3e\x00{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2, 3), }" + "\x00\x00\xff\x01\x02\x03"
	files["cut.png"] = files["plain.png"][:50]
	dir := folderWith(t, files)
	run := func(in, format, save string) outcome {
		return runIn(t, dir, "run", "main.wgsl", "--threads", "2,1", "-DFORMAT="+format, "--texture", "src=@"+in, "--texture", "dst="+format+"[1,2]", "--save", save)
	}
	if got := run("plain.png", "rgba8unorm", "dst=mirrored.npy"); got.status != 0 {
		t.Fatal(got.stderr)
	}
	for in, want := range map[string]image.Image{
		"plain.png": pair(blue, faint, false), "indexed.png": pair(blue, faint, false), "deep.png": pair(blue, fine, true), "mirrored.npy": pair(faint, blue, false),
	} {
		got := run(in, map[bool]string{false: "rgba8unorm", true: "rgba32float"}[in == "deep.png"], "dst=out.png")
		file, _ := os.ReadFile(filepath.Join(dir, "out.png"))
		if img, err := png.Decode(bytes.NewReader(file)); got.status != 0 || err != nil || !reflect.DeepEqual(img, want) {
			t.Errorf("%s: got %v, %v, want %v\n%s", in, img, err, want, got.stderr)
		}
	}
	got := runIn(t, dir, strings.Fields("run main.wgsl --groups 1 -DFORMAT=r32float --texture src=@rgb.npy --texture dst=r32float[1,1] --print src")...)
	if !strings.HasPrefix(got.stdout, "0 0 1 1 0.0039") {
		t.Errorf("three channels gave %+v", got)
	}
	for want, args := range map[string][2]string{
		"neither a PNG": {"photo.png", "dst=out.png"}, "cut.png: ": {"cut.png", "dst=out.png"}, "notes.png is not an image that": {"plain.png", "dst=notes.png"},
		"indexed.png is not an image that prewgsl saved": {"plain.png", "dst=indexed.png"},
		"plain.png": {"plain.png", "src=plain.png"}, "deep.png": {"deep.png", "dst=deep.png"}, ".png or .npy": {"plain.png", "dst=out.jpg"},
	} {
		if got := run(args[0], "rgba8unorm", args[1]); got.status != 1 || !strings.Contains(got.stderr, want) {
			t.Errorf("%v: got status %d and %q, want %q", args, got.status, got.stderr, want)
		}
	}
	for name, want := range files {
		if got, _ := os.ReadFile(filepath.Join(dir, name)); string(got) != want {
			t.Errorf("%s changed", name)
		}
	}
}

func TestRunWatchesTheTemplate(t *testing.T) {
	dir := folderWith(t, map[string]string{"by.wgsl": "const by = 1u;\n", "main.wgsl": `#include "by.wgsl"
@group(0) @binding(0) var<storage, read_write> o: u32;
@compute @workgroup_size(1) fn main() { o += by; }`})
	cmd := command(t, dir, strings.Fields("run main.wgsl --groups 1 --buffer o=u32:10 --print o --watch")...)
	pipe, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err != nil || cmd.Start() != nil {
		t.Fatal("it didn't start", err)
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	lines := bufio.NewScanner(pipe)
	await := func(prefix string) {
		t.Helper()
		for lines.Scan() {
			if strings.HasPrefix(lines.Text(), prefix) {
				return
			}
		}
		t.Fatalf("it never printed %q", prefix)
	}
	await("11")
	for _, step := range [][2]string{{"const by = nothing;\n", "by.wgsl:1"}, {"const by = 5u;\n", "15"}} {
		if err := os.WriteFile(filepath.Join(dir, "by.wgsl"), []byte(step[0]), 0o644); err != nil {
			t.Fatal(err)
		}
		await(step[1])
	}
}
