package demo

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"drover/internal/client/oauth"
	"drover/internal/client/ocm"
	"drover/internal/sim/ocmsim"
)

// Token is a value of OCM_TOKEN that a Live simulator always takes, with every right.
const Token = "simulated"

// Live is a simulator for other processes to talk to, on their clock.
type Live struct {
	*ocmsim.Sim
	// Shift is how far the fleet's dates were moved.
	Shift time.Duration

	fleet ocmsim.Fleet
	guest *ocm.Client
}

// NewLive moves the fleet's dates, in place, so that it starts now. Its clock then runs at speed times wall's.
func NewLive(fleet ocmsim.Fleet, wall func() time.Time, speed float64) (*Live, error) {
	// Only a simulator knows the start of a fleet that names none.
	blank, err := ocmsim.New(ocmsim.Fleet{Start: fleet.Start})
	if err != nil {
		return nil, err
	}
	fleet.Start = wall().UTC()
	live := &Live{Shift: fleet.Start.Sub(blank.Now()), fleet: fleet}
	shiftDates(&fleet, live.Shift)

	guest := oauth.Credentials{TokenURL: "http://127.0.0.1/token", ClientID: "sim-guest", ClientSecret: anySecret}
	if len(fleet.Accounts) > 0 {
		fleet.Accounts = append(fleet.Accounts, ocmsim.Account{
			ClientID: guest.ClientID, ClientSecret: anySecret, Organization: firstOrgID(fleet), Write: []string{"*"},
		})
	}
	live.Sim, err = ocmsim.New(fleet)
	if err != nil {
		return nil, err
	}
	live.Follow(wall, speed)
	live.guest = ocm.New(ocm.Config{Credentials: guest, Now: live.Now, Transport: live.Transport()})
	return live, nil
}

// ServeHTTP is the simulator's, but swaps Token for a real one. The simulator's own
// tokens expire, and a lasting one would close a fleet without accounts to all others.
func (l *Live) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "Bearer "+Token {
		token, _, err := l.guest.AccessToken(r.Context(), 0)
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		r = r.Clone(r.Context())
		r.Header.Set("Authorization", "Bearer "+token)
	}
	l.Sim.ServeHTTP(w, r)
}

// Size counts the clusters of every kind.
func (l *Live) Size() int {
	n := len(l.Clusters()) + len(l.fleet.OpenShift)
	for _, m := range l.fleet.ClusterAPI {
		n += len(m.Clusters)
	}
	return n
}

// KubeServer serves the clusters outside OCM.
type KubeServer struct {
	// Kubeconfig leads to them, Data is the folder of their fleet file, and State a place for drover's.
	Kubeconfig, Data, State string

	stop      func()
	temporary string
}

// ServeKube serves the clusters outside OCM, and writes their files in dir or else in a temporary folder.
// A fleet file that is there already is kept, since its owner may have edited it.
func (l *Live) ServeKube(dir string) (_ *KubeServer, err error) {
	s := &KubeServer{}
	if dir == "" {
		dir, err = os.MkdirTemp("", "drover-sim-")
		s.temporary = dir
	} else {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, err
	}
	var kubeconfig []byte
	kubeconfig, s.stop = l.ServeTLS(l.Sim)
	s.Kubeconfig, s.Data, s.State = filepath.Join(dir, "sim-kubeconfig"), filepath.Join(dir, "data"), filepath.Join(dir, "sim.db")
	if err := s.write(kubeconfig, Starter(l.fleet, s.Kubeconfig)); err != nil {
		s.Close()
		return nil, fmt.Errorf("write the simulator's files: %w", err)
	}
	return s, nil
}

func (s *KubeServer) write(kubeconfig []byte, starter string) error {
	if err := os.MkdirAll(s.Data, 0o700); err != nil {
		return err
	}
	if err := os.WriteFile(s.Kubeconfig, kubeconfig, 0o600); err != nil {
		return err
	}
	path := filepath.Join(s.Data, "simulated.yml")
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return os.WriteFile(path, []byte(starter), 0o600)
}

// Close stops serving, and removes a temporary folder.
func (s *KubeServer) Close() {
	s.stop()
	if s.temporary != "" {
		_ = os.RemoveAll(s.temporary)
	}
}

func firstOrgID(fleet ocmsim.Fleet) string {
	if len(fleet.Organizations) == 0 {
		return ""
	}
	return cmp.Or(fleet.Organizations[0].ID, "org-"+fleet.Organizations[0].Name)
}

func shiftDates(fleet *ocmsim.Fleet, by time.Duration) {
	shift := func(t *time.Time) {
		if !t.IsZero() {
			*t = t.Add(by)
		}
	}
	for i := range fleet.Releases {
		shift(&fleet.Releases[i].At)
	}
	fleet.Graph = fleet.Graph.Shifted(by)
	for i := range fleet.Addons {
		shift(&fleet.Addons[i].At)
	}
	for minor, end := range fleet.EndOfLife {
		fleet.EndOfLife[minor] = end.Add(by)
	}
	for _, org := range fleet.Organizations {
		for i := range org.Clusters {
			// The clusters of one counted entry may share their list.
			c := &org.Clusters[i]
			c.Policies = slices.Clone(c.Policies)
			for j := range c.Policies {
				shift(&c.Policies[j].NextRun)
			}
		}
	}
}
