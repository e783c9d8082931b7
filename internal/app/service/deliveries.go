package service

import (
	"context"
	"slices"
	"sync"
	"time"

	"drover/internal/app/jobs"
	"drover/internal/data/appinterface"
	"drover/internal/delivery/promotion"
	"drover/internal/delivery/saas"
	"drover/internal/delivery/status"
	"drover/internal/delivery/trigger"
)

const (
	// deliveriesFresh bounds how often pages make the state be read.
	deliveriesFresh  = 5 * time.Second
	deliveriesWithin = 30 * time.Second
)

// deliveries is where the targets of the saas files stand, worked out when someone looks.
type deliveries struct {
	// promotions is nil where that job does not run.
	promotions func() *promotion.Result

	mu     sync.Mutex
	tree   *appinterface.Tree
	set    *saas.Set
	latest *status.Result
	read   time.Time
}

func (s *Service) readsSaasFiles() bool { return slices.Contains(s.schemas, saas.Schema) }

// deliveryStatus is nil until the data and the state have been read.
func (s *Service) deliveryStatus(ctx context.Context) *status.Result {
	data, loaded := s.workspace.Loaded()
	store := s.store()
	if !loaded || data.Tree == nil || store == nil {
		return nil
	}
	d := &s.deliveries
	d.mu.Lock()
	defer d.mu.Unlock()
	if time.Since(d.read) < deliveriesFresh {
		return d.latest
	}
	if d.tree != data.Tree {
		d.tree, d.set = data.Tree, saas.Load(data.Tree, data.Settings)
	}
	var triggers *trigger.Result
	if s.views.Triggers != nil {
		triggers = s.views.Triggers()
	}
	var promotions *promotion.Result
	if d.promotions != nil {
		promotions = d.promotions()
	}
	ctx, cancel := context.WithTimeout(ctx, deliveriesWithin)
	defer cancel()
	d.latest = jobs.LatestStatus(ctx, d.set, store, triggers, promotions, s.workspace.Host.Now())
	d.read = time.Now()
	return d.latest
}
