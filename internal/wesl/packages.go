package wesl

import (
	"cmp"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/prewgsl/prewgsl/internal/diag"
	source "github.com/prewgsl/prewgsl/internal/template/syntax"
	"github.com/prewgsl/prewgsl/internal/wgsl/syntax"
	"github.com/prewgsl/prewgsl/prewgsl/diagnostic"
)

// ManifestName is the name of the file that describes a package.
const ManifestName = "wesl.toml"

// Files is where modules are read from.
type Files interface {
	// Load returns a file whose text is decoded, the same one each time. The error of one that is missing says so too.
	Load(name string) (_ *source.File, isMissing bool, _ *diag.Diagnostic)
	// Join returns the clean path of a name in a folder.
	Join(dir, name string) string
	// Absolute returns a path that is the same for all spellings of a name, or "" if it lies above the root.
	Absolute(name string) string
}

// A pkg is a tree of modules.
type pkg struct {
	name     string
	dir      string   // where its wesl.toml is, or would be
	roots    []string // the folders in which package:: looks
	rootFile string   // the module package itself, if wesl.toml names it

	dependencies map[string]any // the entries of wesl.toml
}

// A location is the path of a module, which may or may not have a file.
type location struct {
	pkg      *pkg
	roots    []string
	segments []string
}

// below returns the location that some more words of a path lead to.
func (at location) below(words ...*syntax.Node) location {
	at.segments = append(make([]string, 0, len(at.segments)+len(words)), at.segments...)
	for _, word := range words {
		at.segments = append(at.segments, word.Name.Text)
	}
	return at
}

func (at location) String() string {
	return strings.Join(append([]string{at.pkg.name}, at.segments...), "::")
}

// A finder keeps the packages and modules that a link has looked for.
type finder struct {
	files    Files
	given    map[string]string // the folder of each package that the caller named
	packages map[string]*pkg   // by absolute folder
	byFile   map[string]*module
	searches map[searchKey]*search
	size     int
}

type searchKey struct{ root, path string }

// A search is the result of looking for a module. If it has neither a module nor an error, there is no file.
type search struct {
	module *module
	err    *diag.Diagnostic
	tried  []string
}

func (l *linker) openRoot(files Files, name string, packages []string) *module {
	l.finder = finder{
		files: files, given: make(map[string]string, len(packages)),
		packages: map[string]*pkg{}, byFile: map[string]*module{}, searches: map[searchKey]*search{},
	}
	for _, mapping := range packages {
		if name, dir, ok := strings.Cut(mapping, "="); ok && source.IsIdentifier(name) {
			l.given[name] = cmp.Or(dir, ".")
		}
	}
	file, _, err := files.Load(name)
	if err != nil {
		refuse(err)
	}
	root, err := l.addModule(file, l.locate(name))
	if err != nil {
		refuse(err)
	}
	return root
}

// folders lists the folder of a file, and those above it.
func (f *finder) folders(name string) (dirs []string) {
	for last := f.files.Absolute(name); ; {
		name = f.files.Join(name, "..")
		absolute := f.files.Absolute(name)
		if absolute == last || absolute == "" {
			return dirs
		}
		dirs, last = append(dirs, name), absolute
	}
}

// locate works out the path of the root module from the name of its file.
func (f *finder) locate(name string) location {
	dirs := f.folders(name)
	if dirs == nil {
		dirs = []string{"."}
	}
	at := location{pkg: f.openPackage("package", f.packageFolder(dirs))}
	// The segments of its own path are only ever joined to a folder again, so any spelling of them will do.
	inner := f.files.Absolute(name)
	for _, dir := range dirs {
		outer := f.files.Absolute(dir)
		at.segments, inner = slices.Insert(at.segments, 0, strings.TrimLeft(strings.TrimPrefix(inner, outer), `/\`)), outer
		if slices.ContainsFunc(at.pkg.roots, func(root string) bool { return f.files.Absolute(root) == outer }) {
			at.roots = []string{dir}
			return at
		}
	}
	return location{at.pkg, dirs[:1], []string{name}}
}

// packageFolder chooses the root module's package among the folders around it, the nearest first.
func (f *finder) packageFolder(dirs []string) string {
	if dir, ok := f.given["package"]; ok {
		return f.files.Join(dir, "")
	}
	given := make([]string, 0, len(f.given))
	for _, dir := range f.given {
		given = append(given, f.files.Absolute(dir))
	}
	for _, dir := range dirs {
		if _, isMissing, _ := f.files.Load(f.files.Join(dir, ManifestName)); !isMissing || slices.Contains(given, f.files.Absolute(dir)) {
			return dir
		}
	}
	return dirs[0]
}

// A manifest is what a linker needs of wesl.toml.
type manifest struct {
	Package struct{ Root any }
	// Root stood at the top in earlier editions.
	Root any
	// Dependencies is a table, or the word auto.
	Dependencies any
}

// dependencies gives each the name by which code knows it. As in Cargo, a hyphen there is an underscore.
func (m manifest) dependencies() map[string]any {
	listed, _ := m.Dependencies.(map[string]any)
	named := make(map[string]any, len(listed))
	// An underscore sorts after a hyphen, so the exact spelling wins.
	for _, name := range slices.Sorted(maps.Keys(listed)) {
		named[strings.ReplaceAll(name, "-", "_")] = listed[name]
	}
	return named
}

func (f *finder) openPackage(name, dir string) *pkg {
	key := f.files.Absolute(dir)
	if p := f.packages[key]; p != nil {
		return p
	}
	p := &pkg{name: name, dir: dir, roots: []string{dir}}
	f.packages[key] = p
	file, isMissing, err := f.files.Load(f.files.Join(dir, ManifestName))
	if isMissing {
		return p
	} else if err != nil {
		refuse(err)
	}
	m := readManifest(file)
	p.dependencies = m.dependencies()
	root, isText := cmp.Or(m.Package.Root, m.Root, "").(string)
	switch root = strings.ReplaceAll(root, `\`, "/"); {
	case !isText:
		refuse(file.Errorf("root must be a path in quotes"))
	case root == "":
		// The specification's default is shaders, but many projects keep their modules beside the file.
		p.roots = []string{f.files.Join(dir, "shaders"), dir}
	case IsFileName(root) || strings.HasSuffix(root, ".wgsl"):
		p.rootFile = f.files.Join(dir, root)
		p.roots[0] = f.files.Join(p.rootFile, "..")
	default:
		p.roots[0] = f.files.Join(dir, root)
	}
	return p
}

func readManifest(file *source.File) (m manifest) {
	if err := toml.Unmarshal([]byte(file.Text), &m); err != nil {
		d := file.Errorf("%s", strings.TrimPrefix(err.Error(), "toml: "))
		if bad, ok := errors.AsType[*toml.DecodeError](err); ok {
			d.Line, d.Column = bad.Position()
		}
		refuse(d)
	}
	return m
}

// dependency returns the package that a name means in p, or nil.
func (f *finder) dependency(p *pkg, name string) *pkg {
	if dir, ok := f.given[name]; ok {
		return f.openPackage(name, f.files.Join(dir, ""))
	}
	entry, _ := p.dependencies[name].(map[string]any)
	if dir, ok := entry["path"].(string); ok {
		return f.openPackage(name, f.files.Join(p.dir, strings.ReplaceAll(dir, `\`, "/")))
	}
	return nil
}

func (f *finder) unknownPackage(p *pkg, name string, at source.Place) *diag.Diagnostic {
	known := []string{"package", "super", constantsPackage}
	for name := range f.given {
		known = append(known, name)
	}
	for name := range p.dependencies {
		known = append(known, name)
	}
	slices.Sort(known)
	d := at.Errorf("unknown package %s%s", name, diag.Suggest(name, known))
	if _, isListed := p.dependencies[name]; isListed {
		d = at.Errorf("%s gives no path for the package %s, and package managers are not consulted", ManifestName, name)
	}
	d.Kind = diagnostic.MissingInclude
	d.Notes = []string{
		"name its folder with -I " + name + "=DIR, or with " + name + ` = { path = "DIR" } under [dependencies] in ` + ManifestName,
		"the path of a module of this package starts with package:: or super::",
	}
	return d
}

// find looks for the file of a module.
func (l *linker) find(at location) *search {
	key := searchKey{strings.Join(at.roots, "\x00"), strings.Join(at.segments, "/")}
	s := l.searches[key]
	if s != nil {
		return s
	}
	if len(l.searches) == 4*MaxModules {
		l.refuseWork()
	}
	s = l.search(at)
	l.searches[key] = s
	found := 0
	if s.module != nil {
		found = s.module.index + 1
	}
	l.Layout = binary.AppendUvarint(l.Layout, uint64(found))
	return s
}

func (l *linker) search(at location) *search {
	s := new(search)
	try := func(name string, at location) bool {
		file, isMissing, err := l.files.Load(name)
		switch {
		case isMissing:
			s.tried = append(s.tried, name)
		case err != nil:
			s.err = err
		default:
			s.module, s.err = l.addModule(file, at)
		}
		return !isMissing
	}
	paths := [][]string{at.segments}
	if len(at.segments) == 0 {
		if at.pkg.rootFile != "" {
			try(at.pkg.rootFile, location{at.pkg, at.roots, []string{"package"}})
			return s
		}
		// These are the names that WESL's other linkers give to a package's own module.
		paths = [][]string{{"package"}, {"lib"}}
	}
	for _, root := range at.roots {
		for _, segments := range paths {
			stem, found := l.files.Join(root, strings.Join(segments, "/")), location{at.pkg, []string{root}, segments}
			if try(stem+".wesl", found) || try(stem+".wgsl", found) {
				return s
			}
		}
	}
	return s
}
