package emit

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

const cppKeywords = `alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
char32_t class compl concept const consteval constexpr constinit const_cast continue co_await co_return co_yield
decltype default delete do double dynamic_cast else enum explicit export extern false float for friend goto if
inline int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public
register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct switch
template this thread_local throw true try typedef typeid typename union unsigned using virtual void volatile
wchar_t while xor xor_eq errno linux unix near far small`

// cppMacros are macros that a program can hardly keep out, so that it could never name a member that had
// their spelling. They are those of the C library, the compilers and <windows.h>.
const cppMacros = `NULL EOF WEOF BUFSIZ NAN INFINITY HUGE HUGE_VAL DOMAIN OVERFLOW UNDERFLOW I RAND_MAX SIZE_MAX CHAR_BIT
EXIT_SUCCESS EXIT_FAILURE SEEK_SET SEEK_CUR SEEK_END CLOCKS_PER_SEC BYTE_ORDER BIG_ENDIAN LITTLE_ENDIAN DEBUG NDEBUG
M_E M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2 M_LN2 M_LN10 M_LOG2E M_LOG10E
EDOM ERANGE EILSEQ E2BIG EACCES EAGAIN EBADF EBUSY ECHILD EEXIST EFAULT EFBIG EIDRM EINTR EINVAL EIO EISDIR ELOOP EMFILE
EMLINK ENFILE ENODATA ENODEV ENOENT ENOMEM ENOSPC ENOSR ENOSTR ENOSYS EOVERFLOW EPERM EPIPE EPROTO EROFS ESRCH ETIME EXDEV
stdin stdout stderr offsetof typeof WIN32 TRUE FALSE IN OUT NEAR FAR ERROR CONST DELETE INFINITE OPAQUE TRANSPARENT
ABSOLUTE RELATIVE interface`

var cppLimit = regexp.MustCompile(`^((FLT|DBL)_(MIN|MAX|EPSILON)|U?(CHAR|SHRT|INT\d*|L?LONG)_(MIN|MAX))$`)

func isCppKeyword(name string) bool { return slices.Contains(strings.Fields(cppKeywords), name) }

func cppField(name string) string {
	if isCppKeyword(name) || slices.Contains(strings.Fields(cppMacros), name) || cppLimit.MatchString(name) {
		return name + "_"
	}
	return name
}

func cppSetting(name string) string { return cppField(lowerSnake(name)) }

// A macroGuard holds the names of a header's members. No list can have every macro of every library,
// so the header sets aside any that is spelled like one of them, and restores it at its end.
type macroGuard map[string]bool

func (g macroGuard) add(names ...string) {
	for _, name := range names {
		// The language lets no program define these, and compilers object to an #undef of one.
		if !slices.Contains([]string{"defined", "final", "import", "module", "override"}, name) {
			g[name] = true
		}
	}
}

// around returns the code with the macros set aside.
func (g macroGuard) around(body []byte) []byte {
	if len(g) == 0 {
		return body
	}
	var c code
	names := slices.Sorted(maps.Keys(g))
	c.linef("\n// A macro with a member's name is set aside until the end of this file.")
	for _, name := range names {
		c.linef("#pragma push_macro(\"%s\")\n#undef %[1]s", name)
	}
	c.Write(body)
	c.linef("")
	for _, name := range names {
		c.linef("#pragma pop_macro(\"%s\")", name)
	}
	return c.Bytes()
}
