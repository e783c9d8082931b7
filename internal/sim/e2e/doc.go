// Package e2e runs the drover binary against the real Cluster API controllers. Run it with
//
//	make e2e
package e2e
