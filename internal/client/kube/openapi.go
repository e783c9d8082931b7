package kube

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
)

// openAPI is the part of a group version's OpenAPI document that patching needs.
type openAPI struct {
	Paths map[string]struct {
		Patch struct {
			Of          kindName `json:"x-kubernetes-group-version-kind"`
			RequestBody struct{ Content map[string]struct{} }
		}
	}
	Components struct{ Schemas map[string]*fieldSchema }
}

type kindName struct{ Group, Version, Kind string }

type fieldSchema struct {
	Ref        string `json:"$ref"`
	AllOf      []*fieldSchema
	Items      *fieldSchema
	Properties map[string]*fieldSchema
	Strategy   string     `json:"x-kubernetes-patch-strategy"`
	MergeKey   string     `json:"x-kubernetes-patch-merge-key"`
	Kinds      []kindName `json:"x-kubernetes-group-version-kind"`
}

// mergeRules returns how a kind's lists merge, or nil for one that takes no strategic patch, as custom resources do not.
func (c *Client) mergeRules(ctx context.Context, r Resource) (strategicpatch.LookupPatchMeta, error) {
	path := "/openapi/v3" + basePath(r.Group, r.Version)
	doc, err := c.schemas.Get(ctx, path, func() (*openAPI, error) {
		doc := &openAPI{}
		return doc, c.getJSON(ctx, path, "application/json", doc)
	})
	if err != nil {
		return nil, c.failed("read the OpenAPI of", r.In(""), err)
	}
	kind, strategic := kindName{r.Group, r.Version, r.Kind}, false
	for _, route := range doc.Paths {
		_, takes := route.Patch.RequestBody.Content[string(types.StrategicMergePatchType)]
		strategic = strategic || takes && route.Patch.Of == kind
	}
	for _, schema := range doc.Components.Schemas {
		if strategic && slices.Contains(schema.Kinds, kind) {
			return lookup{doc, schema}, nil
		}
	}
	return nil, nil
}

// lookup walks a schema. The library's own walker fails on a field that the schema lacks, which the server would only drop.
type lookup struct {
	doc *openAPI
	at  *fieldSchema
}

func (l lookup) Name() string { return "the OpenAPI schema" }

func (l lookup) field(key string) (*fieldSchema, strategicpatch.PatchMeta) {
	var meta strategicpatch.PatchMeta
	if l.at == nil || l.at.Properties[key] == nil {
		return &fieldSchema{}, meta
	}
	f := l.at.Properties[key]
	meta.SetPatchMergeKey(f.MergeKey)
	if f.Strategy != "" {
		meta.SetPatchStrategies(strings.Split(f.Strategy, ","))
	}
	return f, meta
}

func (l lookup) enter(s *fieldSchema) lookup {
	if s != nil && len(s.AllOf) > 0 {
		s = s.AllOf[0]
	}
	if s != nil && s.Ref != "" {
		s = l.doc.Components.Schemas[strings.TrimPrefix(s.Ref, "#/components/schemas/")]
	}
	return lookup{l.doc, s}
}

func (l lookup) LookupPatchMetadataForStruct(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	f, meta := l.field(key)
	return l.enter(f), meta, nil
}

func (l lookup) LookupPatchMetadataForSlice(key string) (strategicpatch.LookupPatchMeta, strategicpatch.PatchMeta, error) {
	f, meta := l.field(key)
	return l.enter(f.Items), meta, nil
}
