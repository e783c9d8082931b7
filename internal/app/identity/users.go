package identity

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"drover/internal/lib/problem"
	"drover/internal/lib/timetext"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/brake/rules"
)

// Users are the entries of a users file that have no mistake.
type Users []user

// user is one entry: a token's bearer, or a name or group that the OIDC issuer vouches for.
type user struct {
	Grant
	name, group, digest string
	// expires is zero for an entry that lasts.
	expires time.Time
}

type text = yaml11.Located[string]

type writtenUsers struct {
	Users []*yaml11.Node `yaml:"users,required"`
}

type writtenUser struct {
	Name    text         `yaml:"name"`
	Group   text         `yaml:"group"`
	Roles   []text       `yaml:"roles,required"`
	Digest  text         `yaml:"tokenSha256"`
	Expires text         `yaml:"expires"`
	Match   *yaml11.Node `yaml:"match"`
}

// ParseUsers reads a users file. An entry with a mistake is left out, and so permits nothing.
func ParseUsers(file string, content []byte) (users Users, problems problem.List) {
	// A message may quote what a token was pasted in place of.
	root, err := yaml11.Parse(tokenPattern.ReplaceAll(content, []byte(tokenPrefix+"REDACTED")))
	if err != nil {
		return nil, problem.List{yaml11.Problem(file, err)}
	}
	if root.IsNull() {
		return nil, problem.List{problem.New(problem.Pos{File: file}, "", "the file is empty; it needs a list of users")}
	}
	var written writtenUsers
	problems = yaml11.Decode(root, &written, yaml11.Options{File: file, Strict: true})
	digests := map[string]bool{}
	for _, node := range slices.DeleteFunc(written.Users, (*yaml11.Node).IsNull) {
		u, mistakes := parseUser(file, node)
		if u.digest != "" && digests[u.digest] {
			mistakes = append(mistakes, problem.New(problem.Pos{File: file, Line: node.Line}, "", "an earlier entry has the same tokenSha256; each needs a token of its own"))
		}
		if len(mistakes) == 0 {
			users, digests[u.digest] = append(users, u), true
		}
		problems = append(problems, mistakes...)
	}
	return users, problems
}

func parseUser(file string, node *yaml11.Node) (u user, mistakes problem.List) {
	var w writtenUser
	mistakes = yaml11.Decode(node, &w, yaml11.Options{File: file, Strict: true})
	if len(mistakes) > 0 {
		return u, mistakes
	}
	here := problem.Pos{File: file, Line: node.Line}
	fail := func(at problem.Pos, format string, args ...any) {
		mistakes = append(mistakes, problem.New(at, "", format, args...))
	}
	for _, entry := range node.Entries {
		// A match or an end that is left blank must not mean everywhere, or for ever.
		if entry.Value.IsNull() {
			fail(problem.Pos{File: file, Line: entry.Line}, "%s has no value", entry.Key)
		}
	}

	u = user{name: strings.TrimSpace(w.Name.Value), group: strings.TrimSpace(w.Group.Value), digest: strings.ToLower(strings.TrimSpace(w.Digest.Value))}
	if (u.name == "") == (u.group == "") {
		fail(here, "an entry has either a name or a group")
	}
	if sum, err := hex.DecodeString(u.digest); w.Digest.Set && (err != nil || len(sum) != sha256.Size) {
		// The value is not quoted, as it may be the token itself.
		fail(w.Digest.Pos, "tokenSha256 takes the 64 hex digits that `drover token new` prints, and not the token")
	}
	if w.Digest.Set && u.group != "" {
		fail(w.Digest.Pos, "a group has no token; its members sign in by OIDC")
	}
	if w.Expires.Set {
		var err error
		u.expires, err = yaml11.ParseTime(strings.TrimSpace(w.Expires.Value), time.UTC)
		if err != nil {
			fail(w.Expires.Pos, "expires: %v", err)
		}
	}

	known := []string{string(Reader), string(Operator), string(Approver)}
	for _, written := range w.Roles {
		role := strings.TrimSpace(written.Value)
		if !slices.Contains(known, role) {
			fail(written.Pos, "there is no role %q%s", role, problem.Hint(role, known))
		}
		u.Roles = append(u.Roles, Role(role))
	}
	if len(u.Roles) == 0 {
		fail(here, "roles needs at least one of %s", strings.Join(known, ", "))
	}

	match, slips := rules.ParseSelector(file, w.Match)
	u.Match = match
	return u, append(mistakes, slips...)
}

func (u user) expired(now time.Time) bool { return !u.expires.IsZero() && !now.Before(u.expires) }

var errUnknownToken = errors.New("the token is not known")

// byToken looks the digest up, so the time that it takes tells nothing of the token.
func (users Users) byToken(token string, now time.Time) (Person, error) {
	digest := digestOf(token)
	i := slices.IndexFunc(users, func(u user) bool { return u.digest == digest })
	switch {
	case i < 0 || token == "":
		return Person{}, errUnknownToken
	case users[i].expired(now):
		return Person{}, errors.New("the token expired at " + timetext.When(users[i].expires))
	}
	return Person{Name: users[i].name, Grants: []Grant{users[i].Grant}}, nil
}

// byClaims gives someone the grants of their name and their groups. An entry with a token is only for its bearer.
func (users Users) byClaims(c claims, now time.Time) Person {
	p := Person{Name: c.Name}
	for _, u := range users {
		named := u.name != "" && strings.EqualFold(u.name, c.Name)
		if u.digest == "" && !u.expired(now) && (named || u.group != "" && slices.Contains(c.Groups, u.group)) {
			p.Grants = append(p.Grants, u.Grant)
		}
	}
	return p
}

// NeedOIDC reports whether some entry has no token.
func (users Users) NeedOIDC() bool {
	return slices.ContainsFunc(users, func(u user) bool { return u.digest == "" })
}
