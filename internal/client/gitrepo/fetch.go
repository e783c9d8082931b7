package gitrepo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
	"github.com/go-git/go-git/v5/storage/memory"

	"drover/internal/client/outbound"
)

// maxPack bounds a reply, and also the objects in it once they are unpacked.
const maxPack = 256 << 20

// remote is a repository and what its server can do.
type remote struct {
	client *Client
	url    url.URL
	auth   Auth
	// modern is set for version 2 of the protocol, and filters where blobs can be left out and asked for later.
	modern, filters bool
}

func (c *Client) connect(ctx context.Context, repo url.URL, auth Auth) (*remote, error) {
	body, final, err := c.advertisement(ctx, repo, auth, true)
	if err != nil {
		return nil, err
	}
	r := &remote{client: c, url: final, auth: auth}
	if final.Host != repo.Host {
		r.auth = Auth{}
	}
	err = eachPacket(body, func(line []byte) error {
		text := strings.TrimSpace(string(line))
		r.modern = r.modern || text == "version 2"
		if features, ok := strings.CutPrefix(text, "fetch="); ok {
			r.filters = slices.Contains(strings.Fields(features), "filter")
		}
		return nil
	})
	return r, err
}

// extent is how much comes with a commit: so many generations, less what the filter leaves out where the server allows one.
// The zero value is for blobs.
type extent struct {
	depth  int
	filter string
}

// fetch adds objects to a store.
func (r *remote) fetch(ctx context.Context, into *objects, size extent, wants ...plumbing.Hash) error {
	reply, err := outbound.Retry(ctx, func() ([]byte, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodPost, r.url.JoinPath("git-upload-pack").String(), strings.NewReader(r.order(size, wants)))
		if err != nil {
			return nil, err
		}
		request.Header.Set("Content-Type", "application/x-git-upload-pack-request")
		r.auth.sign(request)
		if r.modern {
			request.Header.Set("Git-Protocol", "version=2")
		}
		return outbound.Read(r.client.packs, request, maxPack)
	})
	if err != nil {
		return err
	}
	var pack []byte
	err = eachPacket(reply, func(line []byte) error {
		switch {
		case line[0] == 1:
			pack = append(pack, line[1:]...)
		case bytes.HasPrefix(line, []byte("ERR ")) && bytes.Contains(line, []byte("not our ref")):
			return errNoSuchObject
		case line[0] == 3 || bytes.HasPrefix(line, []byte("ERR ")):
			return fmt.Errorf("the server says %.200q", strings.TrimSpace(strings.TrimPrefix(string(line), "ERR ")))
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case len(pack) == 0:
		return errors.New("the server does not give it out")
	}
	return packfile.UpdateObjectStorage(into, bytes.NewReader(pack))
}

func (r *remote) order(size extent, wants []plumbing.Hash) string {
	var b strings.Builder
	line := func(text string) { fmt.Fprintf(&b, "%04x%s\n", len(text)+5, text) }
	features := " side-band-64k shallow no-progress"
	if r.modern {
		line("command=fetch")
		b.WriteString("0001")
		line("no-progress")
		features = ""
	}
	for _, want := range wants {
		line("want " + want.String() + features)
		features = ""
	}
	if size.depth > 0 {
		line("deepen " + strconv.Itoa(size.depth))
	}
	if size.filter != "" && r.filters {
		line("filter " + size.filter)
	}
	if r.modern {
		return b.String() + "0009done\n0000"
	}
	return b.String() + "00000009done\n"
}

// eachPacket visits the lines of a reply that have content.
func eachPacket(data []byte, visit func([]byte) error) error {
	const head = 4
	for len(data) > 0 {
		size, err := strconv.ParseUint(string(data[:min(head, len(data))]), 16, 16)
		size = max(size, head)
		if err != nil || int(size) > len(data) {
			return outbound.Permanent(errors.New("the answer is not a Git server's, or is cut short"))
		}
		if size > head {
			if err := visit(data[head:size]); err != nil {
				return err
			}
		}
		data = data[size:]
	}
	return nil
}

// objects is a store in memory that refuses to grow past maxPack.
type objects struct {
	*memory.Storage
	size int64
}

func (o *objects) SetEncodedObject(object plumbing.EncodedObject) (plumbing.Hash, error) {
	o.size += object.Size()
	if o.size > maxPack {
		return plumbing.ZeroHash, fmt.Errorf("its files come to more than %d MiB", maxPack>>20)
	}
	return o.Storage.SetEncodedObject(object)
}
