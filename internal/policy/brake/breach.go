package brake

import "fmt"

// Breach is a service level objective whose value is below its target.
type Breach struct {
	Document  string  `json:"document"`
	SLO       string  `json:"slo"`
	Cluster   string  `json:"cluster"`
	Namespace string  `json:"namespace"`
	Value     float64 `json:"value"`
	Target    float64 `json:"target"`
}

func (b Breach) String() string {
	return fmt.Sprintf("SLO %s of %s is at %g in %s/%s, below its target of %g", b.SLO, b.Document, b.Value, b.Cluster, b.Namespace, b.Target)
}
