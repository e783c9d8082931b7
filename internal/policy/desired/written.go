package desired

import (
	"drover/internal/lib/problem"
	"drover/internal/lib/yaml11"
	"drover/internal/policy/rollout"
)

// CheckPolicy checks an upgradePolicy as if it stood in upgradePolicyClusters of an
// organization with these settings. Positions are the node's lines in file.
func CheckPolicy(subject, file string, policy *yaml11.Node, settings rollout.Settings) problem.List {
	var f policyFile
	r := &report{subject: subject}
	r.adopt(yaml11.Decode(policy, &f, yaml11.Options{File: file}))
	NewParser().filePolicy(r, f)
	f.checkSector(r, settings)
	checkFields(r, file, policy)
	return r.problems
}
