package config

import (
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"
)

// lines finds where a key is written. The entries of a list are numbered, as in tables.0.name.
type lines map[string]int

// keyLines indexes a document that is known to be valid.
func keyLines(text []byte) lines {
	found := lines{}
	var parser unstable.Parser
	parser.Reset(text)
	section, counts := "", map[string]int{}
	for parser.NextExpression() {
		node := parser.Expression()
		key, line := keyOf(&parser, node)
		switch node.Kind {
		case unstable.KeyValue:
			found[section+key] = line
			continue
		case unstable.ArrayTable:
			counts[key]++
			key += "." + strconv.Itoa(counts[key]-1)
		default:
		}
		found[key], section = line, key+"."
	}
	return found
}

func keyOf(parser *unstable.Parser, node *unstable.Node) (key string, line int) {
	var parts []string
	for part := node.Key(); part.Next(); {
		parts, line = append(parts, string(part.Node().Data)), parser.Shape(part.Node().Raw).Start.Line
	}
	return strings.ToLower(strings.Join(parts, ".")), line
}

// of returns the line of a key, or of the nearest thing around it that is written.
func (l lines) of(key string) int {
	for l[key] == 0 && strings.Contains(key, ".") {
		key = key[:strings.LastIndex(key, ".")]
	}
	return l[key]
}
