package promotion

import (
	"errors"
	"reflect"
	"slices"
	"strconv"

	"k8s.io/utils/ptr"

	"drover/internal/delivery/promotion/plan"
	"drover/internal/delivery/saas"
	"drover/internal/lib/yaml11"
	"drover/internal/lib/yamledit"
)

var errMoved = errors.New("the target has changed in the repository since the data was read, so it is left as it is")

func nodeAt(n *yaml11.Node, path []string) *yaml11.Node {
	for _, key := range path {
		if i, err := strconv.Atoi(key); err == nil && n != nil && i < len(n.Items) {
			n = n.Items[i]
		} else {
			n = n.Get(key)
		}
	}
	return n
}

// identity is a target without what a promotion changes, and with the repository that it is for.
func identity(root *yaml11.Node, path []string) any {
	target, _ := nodeAt(root, path).Value().(map[string]any)
	promotion, _ := target["promotion"].(map[string]any)
	delete(target, "ref")
	delete(promotion, "promotion_data")
	template := nodeAt(root, path[:max(0, len(path)-2)])
	return []any{target, template.Get("name").Value(), template.Get("url").Value()}
}

// edit changes the very target that was evaluated, in a file that may be newer than the data.
func edit(src []byte, t *saas.Target, d plan.Decision) ([]byte, error) {
	root, err := yaml11.Parse(src)
	if err != nil {
		return nil, err
	}
	ref := nodeAt(root, t.DocPath).Get("ref")
	if ref == nil || ref.Text != t.Ref && ref.Text != d.Ref || !reflect.DeepEqual(identity(root, t.DocPath), identity(t.Doc.Root, t.DocPath)) {
		return nil, errMoved
	}
	src, err = yamledit.Set(src, slices.Concat(t.DocPath, []string{"ref"}), d.Ref)
	if err != nil {
		return nil, err
	}
	for _, parent := range d.Parents {
		src, err = setParent(src, slices.Concat(t.DocPath, []string{"promotion", "promotion_data"}), parent)
		if err != nil {
			return nil, err
		}
	}
	return src, nil
}

func setParent(src []byte, list yamledit.Path, parent plan.Parent) ([]byte, error) {
	root, err := yaml11.Parse(src)
	if err != nil {
		return nil, err
	}
	var null yaml11.Node
	for i, entry := range ptr.Deref(nodeAt(root, list), null).Items {
		for j, item := range ptr.Deref(entry.Get("data"), null).Items {
			if ptr.Deref(entry.Get("channel"), null).Text == parent.Channel && ptr.Deref(item.Get("parent_saas"), null).Text == parent.SaasFile {
				return yamledit.Set(src, slices.Concat(list, []string{strconv.Itoa(i), "data", strconv.Itoa(j), "target_config_hash"}), parent.Hash)
			}
		}
	}
	item := yamledit.Map{{Key: "parent_saas", Value: parent.SaasFile}, {Key: "target_config_hash", Value: parent.Hash}, {Key: "type", Value: parentType}}
	return yamledit.Append(src, list, yamledit.Map{{Key: "channel", Value: parent.Channel}, {Key: "data", Value: []any{item}}})
}
