package service

import (
	"runtime/debug"
	"runtime/metrics"
)

const (
	// largeHeap is what about 30,000 clusters keep in memory.
	largeHeap = 128 << 20
	// largeGCPercent is the room for garbage beside a large heap. Go's default would double the process.
	largeGCPercent = 15
)

// spareMemory trades CPU time for memory once the fleet turns out to be large, unless the operator has tuned that.
func (s *Service) spareMemory() {
	if getenv := s.workspace.Host.Getenv; getenv("GOGC") != "" || getenv("GOMEMLIMIT") != "" {
		return
	}
	now := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/gogc:percent"}}
	metrics.Read(now)
	if live, percent := now[0].Value.Uint64(), now[1].Value.Uint64(); live > largeHeap && percent != largeGCPercent {
		debug.SetGCPercent(largeGCPercent)
	}
}
