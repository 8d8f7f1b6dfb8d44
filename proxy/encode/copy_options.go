package encode

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/parse"
	"splitql-proxy/proxy/settings"
)

// COPY's formats.
const (
	CopyText   = "text"
	CopyCSV    = "csv"
	CopyBinary = "binary"
)

// CopyOptions are the options of COPY TO, with defaults filled in.
type CopyOptions struct {
	Format string

	header                         bool
	delimiter, null, quote, escape string
	forceAll                       bool
	forced                         []string
	given                          map[string]bool
}

func (o *CopyOptions) forces(column string) bool {
	return o.forceAll || slices.Contains(o.forced, column)
}

// ParseCopyOptions checks the options for a COPY TO of the given columns.
func ParseCopyOptions(list []*pg_query.Node, columns []catalog.Column) (*CopyOptions, error) {
	o := &CopyOptions{Format: CopyText, quote: `"`, given: map[string]bool{}}
	for _, node := range list {
		option := node.GetDefElem()
		if err := o.set(option); err != nil {
			return nil, pgerr.At(err, option.Location)
		}
	}
	delimiter, null := "\t", `\N`
	if o.Format == CopyCSV {
		delimiter, null = ",", ""
	}
	if !o.given["delimiter"] {
		o.delimiter = delimiter
	}
	if !o.given["null"] {
		o.null = null
	}
	if !o.given["escape"] {
		o.escape = o.quote
	}
	if err := o.check(); err != nil {
		return nil, err
	}
	for _, name := range o.forced {
		if !slices.ContainsFunc(columns, func(c catalog.Column) bool { return c.Name == name }) {
			return nil, pgerr.New(pgerr.UndefinedColumn, `column "%s" does not exist`, name)
		}
	}
	return o, nil
}

func (o *CopyOptions) set(option *pg_query.DefElem) (err error) {
	name := option.Defname
	if o.given[name] {
		return pgerr.New(pgerr.SyntaxError, "conflicting or redundant options")
	}
	o.given[name] = true
	texts := map[string]*string{"format": &o.Format, "delimiter": &o.delimiter, "null": &o.null, "quote": &o.quote, "escape": &o.escape}
	switch {
	case texts[name] != nil:
		*texts[name], err = parse.TextOption(option)
		if o.Format != CopyText && o.Format != CopyCSV && o.Format != CopyBinary && err == nil {
			return pgerr.New(pgerr.InvalidParameterValue, `COPY format "%s" not recognized`, o.Format)
		}
	case name == "header" && strings.EqualFold(option.Arg.GetString_().GetSval(), "match"):
		return pgerr.New(pgerr.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`)
	case name == "header":
		o.header, err = parse.BoolOption(option)
	case name == "force_quote":
		return o.setForced(option.Arg)
	case name == "encoding":
		return checkEncoding(option)
	case name == "default":
		return pgerr.New(pgerr.FeatureNotSupported, "COPY DEFAULT cannot be used with COPY TO")
	case slices.Contains([]string{"freeze", "force_null", "force_not_null", "on_error"}, name):
		return pgerr.New(pgerr.InvalidParameterValue, "COPY %s cannot be used with COPY TO", strings.ToUpper(name))
	case name != "log_verbosity":
		return pgerr.New(pgerr.SyntaxError, `option "%s" not recognized`, name)
	}
	return err
}

func (o *CopyOptions) setForced(arg *pg_query.Node) error {
	o.forceAll = arg.GetAStar() != nil
	for _, item := range arg.GetList().GetItems() {
		o.forced = append(o.forced, item.GetString_().GetSval())
	}
	if !o.forceAll && o.forced == nil {
		return pgerr.New(pgerr.InvalidParameterValue, `argument to option "force_quote" must be a list of column names`)
	}
	return nil
}

func checkEncoding(option *pg_query.DefElem) error {
	name, err := parse.TextOption(option)
	if _, ok := settings.Encoding(name); err == nil && !ok {
		return pgerr.Unsupported(`COPY in encoding "%s"`, name)
	}
	return err
}

func (o *CopyOptions) check() error {
	const syntax, unsupported, invalid = pgerr.SyntaxError, pgerr.FeatureNotSupported, pgerr.InvalidParameterValue
	isBinary, isCSV := o.Format == CopyBinary, o.Format == CopyCSV
	for _, rule := range []struct {
		broken        bool
		code, message string
	}{
		{isBinary && o.given["delimiter"], syntax, "cannot specify DELIMITER in BINARY mode"},
		{isBinary && o.given["null"], syntax, "cannot specify NULL in BINARY mode"},
		{len(o.delimiter) != 1, unsupported, "COPY delimiter must be a single one-byte character"},
		{strings.ContainsAny(o.delimiter, "\r\n"), invalid, "COPY delimiter cannot be newline or carriage return"},
		{strings.ContainsAny(o.null, "\r\n"), invalid, "COPY null representation cannot use newline or carriage return"},
		{!isCSV && strings.ContainsAny(o.delimiter, `\.abcdefghijklmnopqrstuvwxyz0123456789`), invalid, `COPY delimiter cannot be "` + o.delimiter + `"`},
		{isBinary && o.header, unsupported, "cannot specify HEADER in BINARY mode"},
		{!isCSV && o.given["quote"], unsupported, "COPY QUOTE requires CSV mode"},
		{len(o.quote) != 1, unsupported, "COPY quote must be a single one-byte character"},
		{isCSV && o.delimiter == o.quote, invalid, "COPY delimiter and quote must be different"},
		{!isCSV && o.given["escape"], unsupported, "COPY ESCAPE requires CSV mode"},
		{len(o.escape) != 1, unsupported, "COPY escape must be a single one-byte character"},
		{!isCSV && o.given["force_quote"], unsupported, "COPY FORCE_QUOTE requires CSV mode"},
		{strings.Contains(o.null, o.delimiter), invalid, "COPY delimiter character must not appear in the NULL specification"},
		{isCSV && strings.Contains(o.null, o.quote), invalid, "CSV quote character must not appear in the NULL specification"},
	} {
		if rule.broken {
			return pgerr.New(rule.code, "%s", rule.message)
		}
	}
	return nil
}
