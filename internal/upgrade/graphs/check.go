package graphs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CheckFiles returns what is wrong with a file or a folder of graphs. It asks no service.
func CheckFiles(ctx context.Context, where string) []error {
	switch place := new(Source).placeOf(where).(type) {
	case file:
		return place.check(ctx)
	case folder:
		return place.check(ctx)
	}
	return nil
}

func (f file) check(ctx context.Context) []error {
	text, err := f.fetch(ctx, "")
	if err == nil {
		_, err = decode(text)
	}
	if errors.Is(err, errAbsent) {
		err = errors.New("it has no releases")
	}
	if err != nil {
		return []error{fmt.Errorf("%s: %w", f, err)}
	}
	return nil
}

func (f folder) check(ctx context.Context) (errs []error) {
	entries, err := os.ReadDir(string(f))
	if err != nil {
		return []error{fmt.Errorf("%s: the folder cannot be read: %w", f, errors.Unwrap(err))}
	}
	found := false
	for _, entry := range entries {
		if channel, isGraph := strings.CutSuffix(strings.TrimSuffix(entry.Name(), ".gz"), ".json"); isGraph && channelName.MatchString(channel) {
			found = true
			errs = append(errs, file(filepath.Join(string(f), entry.Name())).check(ctx)...)
		}
	}
	if !found {
		return []error{fmt.Errorf("%s: the folder has no CHANNEL.json or CHANNEL.json.gz file", f)}
	}
	return errs
}
