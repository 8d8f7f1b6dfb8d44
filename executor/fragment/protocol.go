package fragment

import (
	"fmt"
	"hash/crc32"
	"io"
	"reflect"
	"runtime/debug"
	"strings"
)

// Protocol opens every request. It changes by itself with the types that travel, since gob would
// silently drop a field that one side lacks. Raise its number when a function that printed SQL
// calls changes its meaning.
var Protocol = fmt.Sprintf("splitql-fragment/2.%08x", shapeOf(reflect.TypeFor[Fragment](), reflect.TypeFor[frame]()))

// revision is the commit that the program was built from, or empty if the build did not record it.
var revision = func() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, setting := range info.Settings {
			if setting.Key == "vcs.revision" {
				return setting.Value
			}
		}
	}
	return ""
}()

func greeting() string { return strings.TrimSpace(Protocol+" "+revision) + "\n" }

// checkGreeting refuses another protocol and, where both sides know theirs, another commit.
func checkGreeting(line string) error {
	protocol, commit, _ := strings.Cut(strings.TrimSpace(line), " ")
	if protocol != Protocol || commit != "" && revision != "" && commit != revision {
		return fmt.Errorf("it speaks %q and was sent %.80q: run the same version on both sides", strings.TrimSpace(greeting()), strings.TrimSpace(line))
	}
	return nil
}

// shapeOf sums up the names and kinds of the types' fields, at every depth.
func shapeOf(types ...reflect.Type) uint32 {
	sum, seen := crc32.NewIEEE(), map[reflect.Type]bool{}
	var visit func(reflect.Type)
	visit = func(t reflect.Type) {
		if _, _ = io.WriteString(sum, t.String()+t.Kind().String()); seen[t] {
			return
		}
		switch seen[t] = true; t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map:
			visit(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				_, _ = io.WriteString(sum, field.Name)
				visit(field.Type)
			}
		}
	}
	for _, t := range types {
		visit(t)
	}
	return sum.Sum32()
}
