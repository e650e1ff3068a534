//go:build !js

package report

import (
	"context"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prewgsl/prewgsl/prewgsl"
)

const hostile = `</script><img src=x onerror="document.title='run'"> {{data}} <!--`

const source = `//#variant op ADD SUB -> OP_{op}
//#variant type f32 vec2<f32> -> T={type}
//#exclude op == SUB && type != f32
// ` + hostile + `
#ifdef OP_ADD
const a = T(1);
#else
const a = missing;
#endif
#if 0
#endif
`

// driver uses the page as a person would, and leaves what it saw in the title.
const driver = `<script>
const seen = [];
const all = (selector) => [...document.querySelectorAll(selector)];
const lines = (selector) => all(selector).map((row) => row.dataset.line).join();
const setPicker = (axis, value) => Object.assign(all("#pickers select")[axis], { value }).dispatchEvent(new Event("change"));
seen.push(byId("summary").textContent, all("#matrix button").length, lines(".dead"), all("#expansion div")[0].textContent, all("img").length);
all("#matrix button")[1].click();
seen.push(all("#expansion div")[1].textContent);
all("#expansion div")[1].click();
seen.push(lines("#template .marked"));
setPicker(0, "1");
seen.push(byId("details").textContent);
setPicker(1, "0");
seen.push(lines(".dead"), byId("problems").textContent, all("#coverage tbody tr").map((tr) => tr.lastChild.textContent).join());
document.title = seen.join("|");
</script>`

func render(t *testing.T, page string) string {
	t.Helper()
	browser, err := exec.LookPath("chromium")
	if err != nil {
		t.Skip("chromium is not installed")
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "report.html")
	if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	dom, err := exec.CommandContext(ctx, browser, "--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking", "--dump-dom", "file://"+path).Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(dom)
}

func TestPage(t *testing.T) {
	parsed, err := prewgsl.Parse("<b>.wgsl", source)
	if err != nil {
		t.Fatal(err)
	}
	page, err := Page(t.Context(), parsed, "", nil, func() {})
	if err != nil || strings.Contains(page, "<img") || strings.Contains(page, "<b>") || strings.Contains(page, "http:") || strings.Contains(page, "https:") {
		t.Fatalf("the page holds the user's markup or an address: %v", err)
	}

	const summary = "3 variants · 3 distinct shaders · 1 with errors · 2 of 3 branches taken"
	if !strings.Contains(render(t, page), summary) {
		t.Error("the page's own script did not run")
	}
	// The policy would stop the driver, as it would any script but the page's.
	page = regexp.MustCompile(`<meta http-equiv.*>`).ReplaceAllString(page, "") + driver
	got := html.UnescapeString(regexp.MustCompile(`<title>(.*)</title>`).FindStringSubmatch(render(t, page))[1])
	want := strings.Join([]string{
		summary, "3", "7,8,10", "// " + hostile, "0", "const a = vec2<f32>(1);", "6", "This combination is excluded.",
		"5,6,10", "<b>.wgsl:8:11: error: undeclared name missing", "op=ADD,op=SUB,no variant",
	}, "|")
	if got != want {
		t.Errorf("saw  %s\nwant %s", got, want)
	}
}
