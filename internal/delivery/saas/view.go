package saas

import (
	"net/url"
	"strconv"
	"strings"

	"k8s.io/utils/ptr"

	"drover/internal/data/appinterface"
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
)

// maxHops ends a circle of references, which decoding reports.
const maxHops = 16

// place is a node, and the way to it within its datafile.
type place struct {
	doc  *appinterface.Doc
	path []string
	node *yaml11.Node
}

func (p place) child(key string) place {
	node := p.node.Get(key)
	if i, err := strconv.Atoi(key); err == nil && p.node != nil && i >= 0 && i < len(p.node.Items) {
		node = p.node.Items[i]
	}
	return place{p.doc, append(p.path[:len(p.path):len(p.path)], key), node}
}

func (p place) pos(line int) problem.Pos { return problem.Pos{File: p.doc.File, Line: line} }

// follow returns the place that a $ref stands for, or p if it is none. A bad one leads to no node.
func (l *loader) follow(p place) place {
	for range maxHops {
		if p.node.Get(yaml11.RefKey) == nil {
			return p
		}
		ref, err := p.node.Ref()
		if err != nil {
			break
		}
		p = l.lookUp(ref, p.doc)
	}
	return place{}
}

func (l *loader) lookUp(ref string, from *appinterface.Doc) place {
	if doc, err := l.tree.Doc(ref); err == nil {
		return place{doc: doc, node: doc.Root}
	}
	file, fragment, _ := strings.Cut(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if err == nil && file != "" {
		from, err = l.tree.Doc(file)
	}
	if err != nil {
		return place{}
	}
	p := place{doc: from, node: from.Root}
	for _, token := range strings.Split(pointer, "/")[1:] {
		p = p.child(strings.NewReplacer("~1", "/", "~0", "~").Replace(token))
	}
	return p
}

// project returns the fields that a shape names as plain data, the absent ones as nil.
func (l *loader) project(p place, fields shape) any {
	if fields == nil {
		return wholeNumbers(p.node.Value())
	}
	p = l.follow(p)
	if p.node.IsNull() {
		return nil
	}
	if p.node.Kind == yaml11.Sequence {
		items := make([]any, len(p.node.Items))
		for i := range items {
			items[i] = l.projectFields(l.follow(p.child(strconv.Itoa(i))), fields)
		}
		return items
	}
	return l.projectFields(p, fields)
}

func (l *loader) projectFields(p place, fields shape) map[string]any {
	values := make(map[string]any, len(fields))
	for key, inner := range fields {
		values[key] = l.project(p.child(key), inner)
	}
	return values
}

// view returns a namespace as templated values see it.
func (l *loader) view(ns *Namespace) map[string]any {
	view, ok := l.views[ns]
	if ok {
		return view
	}
	view = l.projectFields(l.lookUp(ns.Path, nil), namespaceShape())
	view["path"] = ns.Path
	if app, ok := view["app"].(map[string]any); ok && ns.App != nil {
		roles := []any{}
		for _, name := range l.roles()[ns.App.Path] {
			roles = append(roles, map[string]any{"name": name})
		}
		app["selfServiceRoles"] = roles
	}
	l.views[ns] = view
	return view
}

// selfServiceRoles returns the names of the roles that may change a datafile, by its path.
func selfServiceRoles(tree *appinterface.Tree) map[string][]string {
	roles := map[string][]string{}
	for _, doc := range tree.Docs(roleSchema) {
		name, _ := doc.Root.Get("name").Value().(string)
		for _, grant := range ptr.Deref(doc.Root.Get("self_service"), yaml11.Node{}).Items {
			for _, datafile := range ptr.Deref(grant.Get("datafiles"), yaml11.Node{}).Items {
				if path, err := datafile.Ref(); err == nil {
					roles[path] = append(roles[path], name)
				}
			}
		}
	}
	return roles
}
