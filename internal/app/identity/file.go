package identity

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"

	"drover/internal/lib/problem"
)

// maxUsersFile has room for some 5,000 entries.
const maxUsersFile = 1 << 20

// File is a users file that is read again for each request, so that a removed token ends at once. It is safe for concurrent use.
type File struct {
	path string
	log  *slog.Logger

	mu      sync.Mutex
	content []byte
	users   Users
	// failure is why the file could not be read the last time.
	failure string
}

// OpenUsers reads the file for the first time. Later mistakes go to the log.
func OpenUsers(path string, log *slog.Logger) (*File, problem.List) {
	f := &File{path: path, log: log}
	content, err := f.read()
	if err != nil {
		return nil, problem.List{problem.New(problem.Pos{File: path}, "", "%v", err)}
	}
	users, problems := ParseUsers(path, content)
	f.content, f.users = content, users
	return f, problems
}

func (f *File) read() ([]byte, error) {
	file, err := os.Open(f.path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxUsersFile+1))
	if len(content) > maxUsersFile {
		return nil, fmt.Errorf("it is larger than %d MiB", maxUsersFile>>20)
	}
	return content, err
}

// Users returns those that the file has now. While it cannot be read there are none, since the change may have removed anyone.
func (f *File) Users() Users {
	f.mu.Lock()
	defer f.mu.Unlock()
	content, err := f.read()
	if err != nil {
		if f.failure != err.Error() {
			f.log.Error("the users file cannot be read, so nobody in it is let in", "file", f.path, "error", err.Error())
		}
		f.failure = err.Error()
		return nil
	}
	f.failure = ""
	if bytes.Equal(content, f.content) {
		return f.users
	}

	users, problems := ParseUsers(f.path, content)
	f.content, f.users = content, users
	for _, p := range problems {
		f.log.Error("the users file has a mistake, which permits nothing", "error", p.Error())
	}
	f.log.Info("read the users file", "file", f.path, "users", len(users))
	return users
}
