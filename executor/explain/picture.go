package explain

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/dustin/go-humanize"
)

func size(bytes int64) string { return humanize.Bytes(uint64(bytes)) }

// Count writes a number of things.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(int64(n)) + " " + noun
}

var dotEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`)

// Graphviz draws the plan, with rows flowing upwards.
func (r *Report) Graphviz() string {
	var dot strings.Builder
	node := func(id, shape string, lines ...string) {
		fmt.Fprintf(&dot, "  %s [shape=%s, label=\"%s\"];\n", id, shape, dotEscapes.Replace(strings.Join(lines, "\n")))
	}
	edges := func(to string, from []string) {
		for _, name := range from {
			fmt.Fprintf(&dot, "  %s -> %s;\n", name, to)
		}
	}
	dot.WriteString("digraph plan {\n  rankdir=BT;\n")
	node("reduce", "box", strings.TrimSpace(r.rootType()+"\n"+r.Reason))
	edges("reduce", r.Reduce.Reads)
	for _, step := range r.Steps {
		node(step.Name, "box", step.Name, step.Title(), Count(step.Files.Pruned, "file")+" pruned")
		edges(step.Name, step.Reads)
		for i, f := range step.Fragments {
			id := fmt.Sprintf("%s_%d", step.Name, i+1)
			node(id, "folder", Count(len(paths(f.Pieces)), "file"), size(f.Bytes()))
			edges(step.Name, []string{id})
		}
	}
	return dot.String() + "}\n"
}

//go:embed page.html
var pageSource string

var page = template.Must(template.New("plan").Funcs(template.FuncMap{
	"size": size, "count": Count, "paths": paths,
	"next":  func(i int) int { return i + 1 },
	"share": func(part, whole int64) string { return fmt.Sprintf("%.0f", 100*float64(part)/float64(max(whole, 1))) },
}).Parse(pageSource))

// HTML writes the plan of a query as one page that needs nothing else.
func (r *Report) HTML(w io.Writer, query string) error {
	return page.Execute(w, struct {
		*Report
		Query string
	}{r, query})
}
