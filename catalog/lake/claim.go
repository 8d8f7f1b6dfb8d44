package lake

import (
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/textfile"
	"splitql-proxy/internal/pgerr"
)

// claim says how a file's name ties it to a table.
type claim uint8

const (
	notData claim = iota
	// strayIfParquet is for unknown extensions. Such a file could be a part of the table, or a copy of one.
	strayIfParquet
	// stray is for rows that the table cannot read, and must not leave out without a word.
	stray
	// dataIfParquet is for names without an extension, which Hive and Trino write.
	dataIfParquet
	data
)

var (
	parquetExtensions     = []string{".parquet", ".parq", ".pq"}
	compressionExtensions = []string{".gz", ".gzip", ".snappy", ".zst", ".zstd", ".br", ".brotli", ".lz4", ".lzo", ".bz2", ".xz", ".deflate", ".zip"}
	binaryExtensions      = slices.Concat(parquetExtensions, []string{".orc", ".avro", ".arrow", ".feather"})
	rowTextExtensions     = []string{".csv", ".tsv", ".jsonl", ".ndjson"}
	// otherTextExtensions are mostly those of notes and manifests.
	otherTextExtensions = []string{"", ".json", ".txt", ".dat"}
	// documentExtensions are those of files that often lie beside a table's by the thousand, and are not worth opening.
	documentExtensions = []string{
		".json", ".txt", ".md", ".html", ".xml", ".yaml", ".yml", ".log", ".pdf",
		".jpg", ".jpeg", ".png", ".gif", ".webp", ".tif", ".tiff", ".mp3", ".wav", ".flac", ".mp4",
	}

	// scratchName matches checksums, backups and transfers in progress.
	scratchName = regexp.MustCompile(`(?i)(` + strings.Join([]string{
		`\.(crc|md5|sha\d*|bak|backup|old|orig|swp|lock)|~`,
		`\.(tmp|temp|part|partial|filepart|incomplete|inprogress|pending|staging|writing|new|download|crdownload|gstmp|_copying_)`,
		`\.parquet[-_.](tmp|temp|inprogress|bak|old)[^/]*`, // with a process's number or a date after it
		`\.parquet\.[0-9a-f]{8}`, // AWS's tool
		`#\d+`,                   // Rust's object_store
	}, "|") + `)$`)
	// numberedJSON matches 0.json and data_0.json, which are more likely rows than a note.
	numberedJSON = regexp.MustCompile(`(?i)/(part|data)?[-_.]?\d[-_\d]*\.json[^/]*$`)
	// partName matches what writers call a table's parts: day=1, 2026-01-01, part-00000 or data_0.
	partName = regexp.MustCompile(`=|^(part|data)?[-_.]?\d`)
	// writersPartName matches what Spark, Hive and Trino call a table's files.
	writersPartName = regexp.MustCompile(`^(part-|bucket_\d|\d{5,}_\d)`)
)

// splitExtension returns a name's extension in lower case, looking past that of a compression.
func splitExtension(name string) (stem, extension string) {
	if last := filepath.Ext(name); slices.Contains(compressionExtensions, strings.ToLower(last)) {
		name = strings.TrimSuffix(name, last)
	}
	extension = filepath.Ext(name)
	return strings.TrimSuffix(name, extension), strings.ToLower(extension)
}

func hasParquetExtension(name string) bool {
	_, extension := splitExtension(name)
	return slices.Contains(parquetExtensions, extension)
}

func hasDataExtension(name string) bool {
	return hasParquetExtension(name) || textfile.FormatOf(name) != ""
}

// noteName matches the files that writers and programs leave beside data.
var noteName = regexp.MustCompile(`(?i)(^|[-_./])(manifest|metadata|schema|datapackage|package(-lock)?|readme|config|settings)\.\w+$`)

func isNote(path string) bool { return noteName.MatchString(filepath.Base(path)) }

// isHidden is true of writers' markers and scratch folders, but not of a partition such as _id=1.
func isHidden(name string) bool {
	return name[0] == '.' || name[0] == '_' && !strings.Contains(name, "=") || strings.HasSuffix(name, "_$folder$")
}

// choosesEndings reports whether a glob itself says which kinds of file count.
func (r *root) choosesEndings() bool { return r.pattern != "" && !strings.HasSuffix(r.pattern, "*") }

func (r *root) claim(path string) claim {
	_, extension := splitExtension(path)
	switch {
	case path == r.path:
		return data
	case r.pattern != "" && !doublestar.MatchUnvalidated(r.pattern, r.relative(path)):
		return notData
	case r.choosesEndings():
		return data
	case r.format != parquet:
		return r.claimText(path)
	case slices.Contains(parquetExtensions, extension):
		return data
	case extension == "":
		return dataIfParquet
	case scratchName.MatchString(path):
		return notData
	case namesRows(path):
		return stray
	case slices.Contains(documentExtensions, extension):
		return notData
	}
	return strayIfParquet
}

// claimText goes by names alone. Beside JSON Lines, a .json file is more likely a note, unless it is named like a part.
func (r *root) claimText(path string) claim {
	stem, extension := splitExtension(path)
	switch format := textfile.FormatOf(path); {
	case format == textfile.JSON && isNote(path):
		return notData
	case format == r.format, format == textfile.JSONLines && r.format == textfile.JSON,
		format == textfile.JSON && r.format == textfile.JSONLines && (namesRows(path) || numberedJSON.MatchString(path)):
		return data
	case textfile.FormatOf(stem+extension) == r.format, namesRows(path):
		return stray
	}
	return notData
}

// namesRows reports whether a file's name is that of a part of some table, whatever its format.
func namesRows(path string) bool {
	name := filepath.Base(path)
	inPartition := strings.Contains(filepath.Base(parent(path)), "=")
	switch _, extension := splitExtension(name); {
	case slices.Contains(binaryExtensions, extension):
		return true
	case slices.Contains(rowTextExtensions, extension):
		return partName.MatchString(name) || inPartition
	case extension == ".json" && inPartition && numberedJSON.MatchString(path):
		return true
	default:
		return slices.Contains(otherTextExtensions, extension) && writersPartName.MatchString(name)
	}
}

// magicLength is that of Parquet's first bytes. A shorter file may yet become Parquet.
const magicLength = 4

// settle looks at a file's start where its name leaves a doubt. It returns notData, stray or data.
func (r *root) settle(path string, content io.ReaderAt, size int64) (claim, error) {
	named := r.claim(path)
	switch {
	case named == data:
		return data, nil
	case named == notData, size < magicLength:
		return notData, nil
	case named == stray:
		return stray, nil
	}
	isParquet, err := footer.HasMagic(content)
	switch {
	case err != nil:
		return notData, err
	case isParquet && named == dataIfParquet:
		return data, nil
	case isParquet, namesRows(path), footer.HasOtherMagic(content):
		return stray, nil
	}
	return notData, nil
}

func errStray(path, format string) error {
	return pgerr.Unsupported("a file such as %q among a table's %s files", path, formatNames[format]).
		WithHint("It seems to hold rows, which would be left out. Convert, rename or move it, or choose the table's files with a glob in a configuration file.")
}
