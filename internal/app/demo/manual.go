package demo

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"drover/internal/runtime/state"
	"drover/internal/sim/ocmsim"
)

const sessionPath = "/_sim/session"

// welcome is what a Manual tells a command that joins it.
type welcome struct {
	Now   time.Time `json:"now"`
	State string    `json:"state"`
}

// Manual is a simulator whose clock moves only when it is told to. Commands join it as a Session.
// It brings a state of its own, so that simulated time never reaches that of a real fleet.
type Manual struct {
	*ocmsim.Sim
	state string
}

// NewManual creates the state in dir. The caller must Close the simulator, which removes that again.
func NewManual(fleet ocmsim.Fleet, dir string) (*Manual, error) {
	if HasKube(fleet) {
		return nil, errors.New("--manual simulates only clusters in OCM; for the others, use --rehearse")
	}
	// Any login will do, so that a session needs none of the real secrets.
	fleet.Accounts = nil
	sim, err := ocmsim.New(fleet)
	if err != nil {
		return nil, err
	}
	if len(sim.Clusters()) == 0 {
		return nil, errors.New("the fleet has no cluster to upgrade")
	}
	path, err := filepath.Abs(filepath.Join(dir, "sim.db"))
	if err != nil {
		return nil, err
	}
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is in the way: stop the simulator that uses it, delete it, or name another folder with --dir", path)
	}
	store, err := state.OpenSQLite(path, false)
	if err != nil {
		return nil, err
	}
	return &Manual{Sim: sim, state: path}, store.Close()
}

// ServeHTTP is the simulator's, with the route by which commands join.
func (m *Manual) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.URL.Path != sessionPath {
		m.Sim.ServeHTTP(w, r)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(welcome{Now: m.Now(), State: m.state})
}

// Close removes the state, which means nothing without the simulator's memory.
func (m *Manual) Close() { _ = os.Remove(m.state) }
