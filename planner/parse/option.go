package parse

import (
	"strconv"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
)

// TextOption returns the argument of an option of COPY or EXPLAIN.
func TextOption(option *pg_query.DefElem) (string, error) {
	switch arg := option.Arg.GetNode().(type) {
	case *pg_query.Node_String_:
		return arg.String_.Sval, nil
	case *pg_query.Node_Integer:
		return strconv.Itoa(int(arg.Integer.Ival)), nil
	case *pg_query.Node_Float:
		return arg.Float.Fval, nil
	case *pg_query.Node_Boolean:
		return strconv.FormatBool(arg.Boolean.Boolval), nil
	case *pg_query.Node_AStar:
		return "*", nil
	}
	return "", pgerr.New(pgerr.SyntaxError, "%s requires a parameter", option.Defname)
}

// BoolOption returns the truth of such an option, which is true if it has no argument.
func BoolOption(option *pg_query.DefElem) (bool, error) {
	if option.Arg == nil {
		return true, nil
	}
	text, _ := TextOption(option)
	switch strings.ToLower(text) {
	case "true", "on", "1":
		return true, nil
	case "false", "off", "0":
		return false, nil
	}
	return false, pgerr.New(pgerr.SyntaxError, "%s requires a Boolean value", option.Defname)
}
