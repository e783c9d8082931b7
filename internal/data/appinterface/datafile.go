package appinterface

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"

	"drover/internal/lib/yaml11"
)

const schemaKey = "$schema"

// datafile is a file as a source offers it: parsed at most once, when first needed.
type datafile struct {
	path, file string
	local      bool
	// read returns the content, in buffer if that is large enough.
	read func(buffer []byte) ([]byte, error)
	// doubtful marks a file that may be no datafile; it counts only if its schema is asked for.
	doubtful bool

	// classify sets these three; they do not change afterwards.
	schema string
	empty  bool
	err    error

	// load returns the document, or nil for an empty file.
	load func() (*Doc, error)
}

func isDatafile(name string) bool {
	return !strings.HasPrefix(name, ".") && hasDataExtension(name)
}

func hasDataExtension(name string) bool {
	ext := path.Ext(name)
	return ext == ".yml" || ext == ".yaml" || ext == ".json"
}

// classify finds the file's schema, and parses the file unless it is surely not
// wanted. It returns a buffer to use for the next file.
func (f *datafile) classify(wanted []string, buffer []byte) []byte {
	var doc *Doc
	data, err := f.read(buffer)
	if err == nil {
		f.schema = sniff(data)
		mentioned := func(schema string) bool { return bytes.Contains(data, []byte(schema)) }
		if f.schema != "" && len(wanted) > 0 && !slices.ContainsFunc(wanted, mentioned) {
			f.load = sync.OnceValues(f.readAndParse)
			return data
		}
		doc, err = f.parse(data)
	}
	if doc != nil {
		f.schema = doc.Schema
	}
	f.doubtful = f.doubtful || err != nil && isManifest(data)
	f.empty = doc == nil && err == nil
	f.err, f.load = err, func() (*Doc, error) { return doc, err }
	return data
}

var manifestFields = []*regexp.Regexp{regexp.MustCompile(`(?m)^\x{FEFF}?apiVersion:`), regexp.MustCompile(`(?m)^\x{FEFF}?kind:`)}

// isManifest reports a file of Kubernetes objects, which a repository that Flux or Argo CD applies has among its datafiles.
func isManifest(data []byte) bool {
	lacks := func(field *regexp.Regexp) bool { return !field.Match(data) }
	return sniff(data) == "" && !slices.ContainsFunc(manifestFields, lacks)
}

func (f *datafile) readAndParse() (*Doc, error) {
	data, err := f.read(nil)
	if err != nil {
		return nil, err
	}
	return f.parse(data)
}

func (f *datafile) parse(data []byte) (*Doc, error) {
	parse := yaml11.Parse
	if path.Ext(f.path) == ".json" {
		parse = yaml11.ParseJSON
	}
	root, err := parse(data)
	if err != nil || root.IsNull() {
		return nil, err
	}
	return f.document(root)
}

func (f *datafile) document(root *yaml11.Node) (*Doc, error) {
	if root.Kind != yaml11.Mapping {
		return nil, &yaml11.Error{Line: root.Line, Message: "a datafile must be a mapping with a $schema"}
	}
	var header struct {
		Schema yaml11.Located[string] `yaml:"$schema,required"`
	}
	if problems := yaml11.Decode(root, &header, yaml11.Options{}); len(problems) > 0 {
		return nil, &yaml11.Error{Line: problems[0].Line, Message: problems[0].Message}
	}
	if !isSchemaName(header.Schema.Value) {
		return nil, &yaml11.Error{Line: header.Schema.Pos.Line, Message: "$schema must be one path, such as /openshift/cluster-1.yml"}
	}
	return &Doc{Path: f.path, Schema: header.Schema.Value, File: f.file, Local: f.local, Root: root}, nil
}

// isSchemaName refuses a value that a stray word or line has joined, as that would hide the file from every job.
func isSchemaName(name string) bool {
	return (strings.HasPrefix(name, "/") || strings.Contains(name, "://")) && !strings.ContainsAny(name, " \t\r\n\"'")
}
