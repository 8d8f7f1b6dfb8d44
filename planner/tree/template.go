package tree

import (
	"strconv"
	"strings"

	"splitql-proxy/internal/pgtypes"
)

// Expand fills a template's slots, which count from 0 here. Text in single quotes is left alone.
func Expand(template string, fill func(slot int) string) string {
	var out strings.Builder
	for quoted := false; ; {
		i := strings.IndexAny(template, "'$")
		if i < 0 {
			out.WriteString(template)
			return out.String()
		}
		end, slot := i+1, 0
		for ; template[i] == '$' && !quoted && end < len(template) && template[end]-'0' <= 9; end++ {
			slot = slot*10 + int(template[end]-'0')
		}
		if slot > 0 {
			out.WriteString(template[:i])
			out.WriteString(fill(slot - 1))
		} else {
			out.WriteString(template[:end])
			quoted = quoted != (template[i] == '\'')
		}
		template = template[end:]
	}
}

// Instantiate applies a template to only those of args that it mentions.
func Instantiate(template string, args []Expr) Expr {
	var used []Expr
	places := map[int]string{}
	sql := Expand(template, func(slot int) string {
		if places[slot] == "" {
			used = append(used, args[slot])
			places[slot] = "$" + strconv.Itoa(len(used))
		}
		return places[slot]
	})
	if sql == "$1" {
		return used[0]
	}
	return Raw(sql, pgtypes.Type{}, used...)
}
