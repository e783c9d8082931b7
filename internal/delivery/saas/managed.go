package saas

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// names reports whether an entry of managedResourceTypes, Kind or Kind.group, stands for a kind.
func names(entry, kind, group string) bool { return entry == kind || entry == kind+"."+group }

// ManagedNames returns the names that a kind is narrowed to, if it is.
func (f *File) ManagedNames(kind, group string) (only []string, narrowed bool) {
	for _, n := range f.ManagedResourceNames {
		if names(n.Resource, kind, group) {
			only, narrowed = append(only, n.Names...), true
		}
	}
	return only, narrowed
}

// Manages reports whether an object is the file's to read, apply and prune.
func (f *File) Manages(kind, group, name string) bool {
	only, narrowed := f.ManagedNames(kind, group)
	return slices.ContainsFunc(f.ManagedResourceTypes, func(entry string) bool { return names(entry, kind, group) }) &&
		(!narrowed || slices.Contains(only, name))
}

// CheckManaged refuses names of a kind that is not managed: they were meant to narrow some other.
func (f *File) CheckManaged() error {
	for _, n := range f.ManagedResourceNames {
		if !slices.Contains(f.ManagedResourceTypes, n.Resource) {
			return fmt.Errorf("managedResourceNames names %s, which is not in managedResourceTypes", n.Resource)
		}
	}
	return nil
}

// CheckSecret says why a secret parameter may not be read. Without allowedOnly, the file's list of paths plays no part.
func (f *File) CheckSecret(p SecretParameter, allowedOnly bool) error {
	switch path := p.Secret.Path; {
	case slices.Contains(strings.Split(path, "/"), ".."):
		return fmt.Errorf("the path %q may not contain \"..\"", path)
	case allowedOnly && !slices.ContainsFunc(f.AllowedSecretPaths, func(allowed string) bool { return within(path, allowed) }):
		return fmt.Errorf("%q is not at or below any of allowedSecretParameterPaths", path)
	case p.Secret.Field == "":
		return errors.New("needs a field")
	}
	return p.Secret.Ref().CheckWhole()
}

// within reports whether path is at or below dir, by whole segments.
func within(path, dir string) bool {
	dir = strings.TrimRight(dir, "/")
	return dir != "" && strings.HasPrefix(path+"/", dir+"/")
}

// Rival reports whether objects that name this caller belong to another file, which exists and
// is not deprecated. While a saas file cannot be read, any name may be that file's.
func (s *Set) Rival(of *File, caller string) bool {
	if caller == "" || caller == of.Name {
		return false
	}
	if i := slices.IndexFunc(s.Files, func(f *File) bool { return f.Name == caller }); i >= 0 {
		return !s.Files[i].Deprecated
	}
	return s.unreadable(caller) != ""
}
